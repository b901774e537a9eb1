"""The life cycle of a watched run, whose loop is in a user's own process. Each function is a transaction."""

from dataclasses import replace

from sqlalchemy.orm import Session

from qscope.config.limits import MAX_STEPS
from qscope.errors import ConflictError, refuse
from qscope.protocol.ingest import MAX_METRICS, EventBatch, NewWatchedRun
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.resources import Watched
from qscope.protocol.workers.events import Checkpointed, Crashed, Ended, Progress
from qscope.protocol.workers.manifest import WEIGHTS, Manifest
from qscope.service.runs import intake, lifecycle
from qscope.store import evaluations, runs
from qscope.store.events import RunChanged, publish
from qscope.store.models import RunRow
from qscope.store.queries import Slice, fetch
from qscope.store.records import episodes, log, series
from qscope.store.saved import checkpoints, manifests

LOST = "The script stopped reporting: it was killed, or has lost its way to the server."


def create(session: Session, new: NewWatchedRun, plan: Plan, watched: Watched) -> int:
    columns = {"watched": watched, "provenance": new.provenance, "last_receipt": f"{new.key}:0"}
    run = runs.add(session, plan, "Created by qscope.watch.", **columns)
    lifecycle.set_status(session, run, "running", "started", "Watching a loop in its own process.")
    if new.weights and watched.has_checkpoints:
        manifest = Manifest(0, 0.0, {WEIGHTS: manifests.put_file(session, new.weights)}, None)
        checkpoints.record(session, run.id, Checkpointed(manifest, periodic=True))
    else:
        log.note(session, run, "note", f"It gets no checkpoints, as {watched.lacks}.")
    return run.id


def _is_open(session: Session, run: RunRow) -> bool:
    return run.error == LOST or (run.status == "running" and not evaluations.awaits_final(session, run))


def list_open(session: Session) -> list[int]:
    running = runs.in_queue_order(session, "running")
    return [run.id for run, _ in running if run.watched and _is_open(session, run)]


def record_difference(session: Session, run_id: int) -> None:
    run = fetch(session, RunRow, run_id)
    if run.watched and not run.watched.env_differs:
        run.watched = run.watched.model_copy(update={"env_differs": True})
        text = "The server's environment did not repeat an episode, so its scores may not be the loop's."
        log.note(session, run, "note", text, "warning")
        publish(session, RunChanged(run_id))


def record(session: Session, run_id: int, batch: EventBatch) -> bool:
    """Store a batch, unless it has been already. Returns whether the loop goes on."""
    run = fetch(session, RunRow, run_id)
    key, _, number = (run.last_receipt or "").partition(":")
    if not run.watched or key != batch.key:
        raise ConflictError(f"run {run_id} is not this loop's")
    if batch.number <= int(number):
        return run.status == "running" and _is_open(session, run)
    if not _is_open(session, run):
        raise ConflictError(f"run {run_id} has ended")
    if run.error:
        run.error = None
        lifecycle.set_status(session, run, "running", "resumed", "The script is reporting again.")
    if batch.checkpoint and not run.watched.has_checkpoints:
        raise refuse("checkpoint", "this run takes none")

    progress = batch.progress and _checked(session, run, batch.progress)
    events = filter(None, [progress, *batch.blobs, batch.checkpoint, *batch.log])
    intake.record(session, run_id, list(events), receipt := f"{key}:{batch.number}")
    run.last_receipt = receipt
    if batch.checkpoint and batch.checkpoint.manifest.step > run.step:
        raise refuse("checkpoint", "is ahead of the run's progress")
    if batch.end:
        _record_end(session, run, batch.end)
    elif run.step >= run.config.total_steps:
        # A loop need not say how long it is, or keep to that. Its config's length then stays ahead of it.
        is_on_time = run.step == run.watched.total_steps
        run.watched = run.watched.model_copy(update={"total_steps": run.step if is_on_time else None})
        _set_length(run, run.step + 1 if is_on_time else 2 * run.step)
    return not batch.end


def _checked(session: Session, run: RunRow, progress: Progress) -> Progress:
    """A loop can log, or cut an episode short, at the step that it last reported."""
    last = episodes.read(session, run.id, Slice(1, max(0, run.episode_count - 1)))
    first_point = progress.points[0].step if progress.points else progress.step
    if first_point < run.step or (last and progress.episodes and progress.episodes[0].step <= last[0].step):
        raise refuse("progress", f"goes back before what is stored, which reaches step {run.step:,}")
    names = {point.name for point in progress.points}
    if names.intersection(series.LATE_METRICS):
        raise refuse("progress", f"{', '.join(series.LATE_METRICS)} are measured by the server")
    if len(names.union(series.series_ids(session, run.id)).difference(series.LATE_METRICS)) > MAX_METRICS:
        raise refuse("progress", f"a run may have at most {MAX_METRICS} metrics")
    return replace(progress, points=series.merge_repeats(session, run, progress.points))


def _set_length(run: RunRow, steps: int) -> None:
    run.config = run.config.model_copy(update={"total_steps": min(MAX_STEPS, max(1, steps))})


def _record_end(session: Session, run: RunRow, end: Ended | Crashed) -> None:
    assert run.watched
    is_complete = isinstance(end, Ended) and end.outcome == "completed"
    if is_complete or not run.watched.total_steps:
        _set_length(run, run.step)
    if is_complete:
        run.watched = run.watched.model_copy(update={"total_steps": run.step or None})
    if isinstance(end, Crashed):
        return lifecycle.record_failure(session, run.id, end.reason[:2000], end.traceback)
    newest = manifests.newest_checkpoint(session, run.id)
    is_scored = newest is not None and newest.step == run.step  # older weights are not its result
    if end.outcome == "diverged" or (is_complete and is_scored):
        return lifecycle.record_end(session, run.id, end)
    if is_scored:
        evaluations.queue_final(session, run)
    if is_complete:
        return lifecycle.set_status(session, run, "completed", "completed", f"Ended at step {run.step:,}.")
    return lifecycle.set_status(session, run, "stopped", "stopped", f"Interrupted at step {run.step:,}.")
