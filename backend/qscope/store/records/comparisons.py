"""What comparing runs needs to read about many of them at once."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.errors import NotFoundError
from qscope.metrics import METRICS, Metric, describe_metric
from qscope.protocol.rest.resources import Run
from qscope.store import runs
from qscope.store.models import CheckpointRow, EvaluationRow
from qscope.store.records import series
from qscope.store.saved.checkpoints import IS_PENDING


def get_runs(session: Session, run_ids: Sequence[int]) -> list[Run]:
    """Those that exist, so that a link to a comparison outlives some of its runs."""
    found = []
    for run_id in dict.fromkeys(run_ids):
        with suppress(NotFoundError):
            found.append(runs.get(session, run_id))
    if not found:
        raise NotFoundError("none of these runs exists")
    return found


def ended(session: Session, members: Sequence[Run], metrics: Collection[str]) -> set[int]:
    """The ids of the runs that are over, and have their final score and all of these metrics' points."""
    over = {run.id for run in members if run.status in ("completed", "stopped", "failed")}
    purposes = ["final", "periodic"] if set(metrics) & set(series.LATE_METRICS) else ["final"]
    awaited = select(EvaluationRow.run_id).where(IS_PENDING, EvaluationRow.purpose.in_(purposes))
    return over - set(session.scalars(awaited.distinct()))


def metrics_of(session: Session, run_ids: Collection[int], is_owner: bool) -> list[Metric]:
    names = sorted(series.recorded_names(session, run_ids, is_owner))
    order = {family: place for place, family in enumerate(METRICS)}
    names.sort(key=lambda name: order.get(name.partition(".")[0], len(order)))
    return list(map(describe_metric, names))


def read_clocks(session: Session, members: Sequence[Run]) -> dict[int, list[tuple[int, float]]]:
    """For each run, the seconds of training by each of its checkpoints, and by now."""
    times = {run.id: {0: 0.0, run.step: run.train_seconds} for run in members}
    query = select(CheckpointRow.run_id, CheckpointRow.step, CheckpointRow.seconds).filter_by(rewound=False)
    for run_id, step, seconds in session.execute(query.where(CheckpointRow.run_id.in_(times))):
        times[run_id][step] = seconds
    return {run_id: sorted(known.items()) for run_id, known in times.items()}
