"""What happens to a run as its trainer starts, ends or is lost.

Each step checks the status first, since it is retried if the connection is lost just as it commits.
"""

from sqlalchemy.orm import Session

from qscope.config.run import RunConfig
from qscope.errors import DamagedError
from qscope.protocol.rest.plan import Provenance
from qscope.protocol.rest.resources import Level, Status
from qscope.protocol.workers.events import Ended, Started
from qscope.store import evaluations, runs
from qscope.store.events import RunChanged, publish
from qscope.store.models import CheckpointRow, HaltStatus, RunRow
from qscope.store.queries import fetch
from qscope.store.records import log, progress
from qscope.store.saved import blobs, checkpoints, manifests


def set_status(
    session: Session, run: RunRow, status: Status, event: str, text: str, level: Level = "info"
) -> None:
    """Change the status, put that on the timeline, and tell viewers."""
    run.status, run.halt_request = status, None
    log.note(session, run, event, text, level)
    publish(session, RunChanged(run.id))


def set_failed(session: Session, run: RunRow, reason: str, event: str = "failed") -> None:
    run.error = reason
    set_status(session, run, "failed", event, reason, "error")


def begin(session: Session, run_id: int) -> RunConfig | None:
    """Take a run off the queue. None if it has left the queue in another way."""
    run = fetch(session, RunRow, run_id)
    if run.status == "queued":
        run.status = "running"
        publish(session, RunChanged(run_id))
    return run.config if run.status == "running" and not evaluations.awaits_final(session, run) else None


def go_back_to(session: Session, run_id: int, checkpoint_id: int | None) -> None:
    checkpoint = None if checkpoint_id is None else fetch(session, CheckpointRow, checkpoint_id)
    progress.rewind(session, fetch(session, RunRow, run_id), checkpoint)


def record_damage(session: Session, checkpoint_id: int, error: DamagedError) -> None:
    checkpoint, run = checkpoints.fetch_with_run(session, checkpoint_id)
    blobs.discard(session, error.digest)
    log.note(session, run, "damaged", f"Cannot go on from step {checkpoint.step:,}, as {error}.", "error")


def _changes(before: Provenance, after: Provenance) -> list[str]:
    old, new = (
        {**given.versions, "the hardware": given.hardware, "the imported code": given.imported_code}
        for given in (before, after)
    )
    return [
        f"{name} was {old.get(name)}, now {new.get(name)}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def record_start(session: Session, run_id: int, started: Started, pid: int) -> None:
    run = fetch(session, RunRow, run_id)
    event = "started" if run.provenance is None else "resumed"
    log.note(session, run, event, f"Training {event} at step {started.step:,}, in process {pid}.")
    if run.provenance and (changes := _changes(run.provenance, started.provenance)):
        text = f"The result may differ from an unbroken run's: {'; '.join(changes)}."
        log.note(session, run, "changed", text, "warning")
    for text in started.notes:
        log.note(session, run, "note", text, "warning")
    run.provenance = started.provenance
    publish(session, RunChanged(run_id))


def halt_now(session: Session, run: RunRow, status: HaltStatus) -> None:
    """Pause or stop a run that has no trainer. If only its scoring is left, that is what pauses or stops."""
    if run.pruned:
        evaluations.stop(session, run, ["periodic"])
        checkpoints.apply_retention(session, run)
    elif evaluations.awaits_final(session, run):
        (evaluations.stop if status == "stopped" else evaluations.pause)(session, run)
    elif status == "stopped":
        # A stopped run ends on a checkpoint, even if its trainer was lost before it could save one.
        progress.rewind(session, run, manifests.newest_checkpoint(session, run.id))
        evaluations.queue_final(session, run)
    set_status(session, run, status, status, f"{status.capitalize()} at step {run.step:,}.")


def stop_evaluations(session: Session, run_id: int) -> None:
    run = fetch(session, RunRow, run_id)
    if run.status in ("running", "paused") and evaluations.awaits_final(session, run):
        halt_now(session, run, "stopped")
    else:
        evaluations.stop(session, run)


def _in_training(session: Session, run_id: int) -> RunRow | None:
    run = fetch(session, RunRow, run_id)
    if run.status != "running" or evaluations.awaits_final(session, run):
        return None
    blobs.abandon_uploads(session, run_id)
    return run


def record_end(session: Session, run_id: int, ended: Ended) -> None:
    run = _in_training(session, run_id)
    if run is None:
        return
    if run.pruned:  # however far it got meanwhile, so that the result does not depend on timing
        halt_now(session, run, "stopped")
    elif ended.outcome == "completed":
        evaluations.queue_final(session, run)  # it is `completed` once that is stored
    elif ended.outcome == "diverged":
        run.diverged = True
        evaluations.queue_final(session, run)
        set_failed(session, run, ended.advice or "Training diverged.", "diverged")
    elif run.halt_request:
        halt_now(session, run, run.halt_request)
    else:
        set_status(session, run, "queued", "saved", f"Saved at step {run.step:,}, to resume by itself.")


def record_failure(session: Session, run_id: int, reason: str, traceback: str = "") -> None:
    if run := _in_training(session, run_id):
        if traceback:
            log.note(session, run, None, traceback, "error")
        set_failed(session, run, reason)


def _recover(session: Session, run: RunRow, event: str, text: str) -> None:
    if run.halt_request:
        log.note(session, run, event, text, "warning")
        halt_now(session, run, run.halt_request)
    else:
        set_status(session, run, "queued", event, f"{text} The run resumes by itself.", "warning")


def record_crash(session: Session, run_id: int, cause: str, max_crashes: int) -> None:
    if run := _in_training(session, run_id):
        run.crashes += 1
        if run.crashes < max_crashes or run.halt_request:
            _recover(session, run, "crashed", f"The worker {cause}.")
        else:
            reason = f"crashed {run.crashes} times without reaching a checkpoint; the last worker {cause}"
            set_failed(session, run, reason)


def recover_interrupted(session: Session) -> None:
    """At start-up no run has a trainer, whatever its status says. A user's own loop may have gone on."""
    for row, _ in runs.in_queue_order(session, "running"):
        if not row.watched and (run := _in_training(session, row.id)):
            _recover(session, run, "interrupted", "The server ended while the run was training.")
