"""A run's record as a whole: add to it, read it in order of step, and take it back to a checkpoint."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from qscope.protocol.workers.events import Progress
from qscope.store import evaluations
from qscope.store.columns import finite
from qscope.store.events import CheckpointChanged, Rewound, StoredProgress, publish
from qscope.store.models import CheckpointRow, RunRow
from qscope.store.queries import Slice, fetch
from qscope.store.records import episodes, log, series
from qscope.store.saved import blobs, checkpoints, manifests

_EPISODES_PER_PAGE = 500
_POINTS_PER_PAGE = 250  # of each series


def record(session: Session, run_id: int, reports: Sequence[Progress], receipt: str) -> None:
    """A commit can succeed just as the connection is lost; the second try then brings the same `receipt`."""
    run = fetch(session, RunRow, run_id)
    if receipt == run.last_receipt:
        return
    points = [point for report in reports for point in report.points]
    series.append(session, run, points)
    added = episodes.append(session, run, [episode for report in reports for episode in report.episodes])
    publish(session, StoredProgress(run_id, run.step, reports[-1].step, points, added))
    run.step, run.train_seconds, run.last_receipt = reports[-1].step, reports[-1].seconds, receipt
    if speeds := [point.mean for point in points if point.name == "steps_per_second"]:
        run.steps_per_second = finite(len(speeds) / sum(1 / max(speed, 1e-9) for speed in speeds))


def read_page(session: Session, run_id: int, after: int) -> StoredProgress | None:
    """The next page of what happened after a step, or None if nothing has."""
    run = fetch(session, RunRow, run_id)
    if run.step <= after:
        return None
    ended = episodes.read(
        session, run_id, Slice(_EPISODES_PER_PAGE, episodes.count_up_to(session, run, after))
    )
    end = ended[-1].step if len(ended) == _EPISODES_PER_PAGE else run.step
    points, end = series.read_training_points(session, run_id, after, end, _POINTS_PER_PAGE)
    return StoredProgress(run_id, after, end, points, [episode for episode in ended if episode.step <= end])


def was_undone(session: Session, run_id: int, step: int) -> bool:
    """Whether the run once reached this step, and has since gone back to before it."""
    run = fetch(session, RunRow, run_id)
    return run.step < step <= run.furthest_step


def rewind(session: Session, run: RunRow, checkpoint: CheckpointRow | None) -> None:
    """Delete what was recorded after a checkpoint (with none, everything), except pinned checkpoints."""
    step, seconds = (checkpoint.step, checkpoint.seconds) if checkpoint else (0, 0.0)
    blobs.abandon_uploads(session, run.id)
    later = session.scalars(manifests.checkpoints_of(run.id).where(CheckpointRow.step > step)).all()
    if run.step <= step and not later:
        return
    series.rewind(session, run, step)
    episodes.rewind(session, run, step)
    evaluations.rewind(session, run, step)
    for row in later:
        if row.pinned:
            row.rewound, row.periodic = True, False  # its periodic evaluation has gone with the rest
        else:
            checkpoints.drop(session, row)
    checkpoints.apply_retention(session, run)
    lost_from = run.step
    run.furthest_step = max(run.furthest_step, run.step)
    run.step, run.train_seconds = step, seconds
    target = (
        f"its checkpoint at step {step:,}" if checkpoint else "the start, as it had no full checkpoint yet"
    )
    log.note(session, run, "rewound", f"Went back from step {lost_from:,} to {target}.", "warning")
    publish(session, Rewound(run.id, step))
    for row in later:
        if row.pinned:
            publish(session, CheckpointChanged(checkpoints.describe(row, run)))
