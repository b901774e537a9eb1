"""What a person can do to a run. Each checks the run's state and changes it in one transaction."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from qscope.errors import ConflictError
from qscope.protocol.rest.plan import Plan
from qscope.protocol.workers.manifest import WEIGHTS
from qscope.service.runs import lifecycle
from qscope.store import evaluations, runs
from qscope.store.events import HaltRequested, RunChanged, publish
from qscope.store.models import HaltStatus, RunRow
from qscope.store.queries import fetch
from qscope.store.records import lineage, log
from qscope.store.saved import checkpoints, manifests


def _not_while(run: RunRow, verb: str, advice: str = "") -> ConflictError:
    return ConflictError(f"a {run.status} run cannot be {verb}{advice}")


def fetch_own(session: Session, run_id: int) -> RunRow:
    """A run that the server trains, and so can control."""
    if (run := fetch(session, RunRow, run_id)).watched:
        raise ConflictError(
            "a watched loop is controlled by its own script; fork a checkpoint to train on here"
        )
    return run


def _refuse_if_diverged(run: RunRow) -> None:
    if run.diverged:
        raise ConflictError(
            "the run would diverge again in the same way; fork a checkpoint with other settings"
        )


def halt(session: Session, run_id: int, status: HaltStatus) -> None:
    run = fetch_own(session, run_id)
    if run.status == status:
        return
    if run.status not in ("queued", "running", "paused"):
        raise _not_while(run, status)
    if run.status != "running" or evaluations.awaits_final(session, run):
        lifecycle.halt_now(session, run, status)
    else:
        run.halt_request = "stopped" if run.halt_request == "stopped" else status
        publish(session, HaltRequested(run_id))


def _queue_again(session: Session, run: RunRow, event: str, text: str) -> None:
    evaluations.withdraw_final(session, run)
    run.error, run.crashes, run.queue_order = None, 0, runs.back_of_queue(session)
    lifecycle.set_status(session, run, "queued", event, text)


def resume(session: Session, run_id: int) -> None:
    run = fetch_own(session, run_id)
    _refuse_if_diverged(run)
    if run.pruned:
        raise ConflictError("a pruned trial keeps only its weights; fork it to train on")
    if run.status == "completed":
        raise _not_while(run, "resumed", "; extend it instead")
    if run.status in ("queued", "running"):
        run.halt_request = None  # a trainer that is saving already goes back into the queue
        publish(session, RunChanged(run_id))
    else:
        _queue_again(session, run, "queued", "Asked to resume.")


def extend(session: Session, run_id: int, plan: Plan) -> None:
    run = fetch(session, RunRow, run_id)
    _refuse_if_diverged(run)
    if run.trial:
        raise ConflictError("a trial must train for as long as the others; fork it to train on")
    if run.status in ("queued", "running"):
        raise _not_while(run, "extended", "; pause it first")
    before, after = run.config.total_steps, plan.config.total_steps
    if after <= before:
        raise ConflictError(f"the run already goes to step {before:,}")
    run.config = run.config.model_copy(update={"total_steps": after})
    run.memory_bytes, run.gpu_memory_bytes = plan.memory_bytes, plan.gpu_memory_bytes
    _queue_again(session, run, "extended", f"Extended from {before:,} to {after:,} steps.")


def run_next(session: Session, run_id: int) -> None:
    run = fetch(session, RunRow, run_id)
    if run.status != "queued":
        raise _not_while(run, "moved up the queue")
    run.queue_order = (session.scalar(select(func.min(RunRow.queue_order))) or 0) - 1
    log.note(session, run, "moved", "Moved to the front of the queue.")
    publish(session, RunChanged(run_id))


def fork(session: Session, checkpoint_id: int, plan: Plan, with_replay: bool) -> int:
    """The fork gets a checkpoint of its own over the same blobs, so it outlives its parent."""
    source, parent = checkpoints.fetch_with_run(session, checkpoint_id)
    if with_replay and not source.full:
        raise ConflictError("the checkpoint's replay has just been dropped; pin a checkpoint to keep it")
    taken = "weights, optimiser and replay" if with_replay else "weights alone"
    run = runs.add(
        session,
        plan,
        f"Forked from run {parent.id} at step {source.step:,}, with its {taken}.",
        parent_id=parent.id,
        parent_name=parent.name,
        fork_step=source.step,
        fork_has_replay=with_replay,
        step=source.step,
        train_seconds=source.seconds,
    )
    files = manifests.list_files(session, source, None if with_replay else WEIGHTS)
    manifests.add_checkpoint(session, run.id, files, step=source.step, seconds=source.seconds)
    checkpoints.apply_retention(session, run)
    lineage.inherit_curves(session, parent, run)
    log.note(session, parent, "forked", f"Run {run.id} was forked from step {source.step:,}.")
    return run.id
