"""Deleting a run: it vanishes at once, and its rows go afterwards in short transactions."""

from sqlalchemy import ColumnElement, delete, exists, select, tuple_, update
from sqlalchemy.orm import Session

from qscope.store.events import EvaluationsChanged, RunDeleted, publish
from qscope.store.models import (
    Base,
    CheckpointRow,
    EpisodeRow,
    EvaluationRow,
    ExperimentRow,
    PartRow,
    PointRow,
    RunRow,
)
from qscope.store.queries import fetch
from qscope.store.records import series
from qscope.store.saved import blobs

_ROWS_AT_ONCE = 10_000


def mark(session: Session, run_id: int) -> None:
    run = fetch(session, RunRow, run_id)
    experiment_id, run.experiment_id, run.deleted = run.experiment_id, None, True
    session.execute(update(RunRow).filter_by(parent_id=run_id).values(parent_id=None))
    session.execute(delete(EvaluationRow).filter_by(run_id=run_id))
    is_empty = ~exists().where(RunRow.experiment_id == experiment_id)
    session.connection().execute(delete(ExperimentRow).filter_by(id=experiment_id).where(is_empty))
    publish(session, RunDeleted(run_id))
    publish(session, EvaluationsChanged())


def _delete_some(session: Session, table: type[Base], which: ColumnElement[bool]) -> bool:
    key = list(table.__table__.primary_key)
    some = select(*key).where(which).limit(_ROWS_AT_ONCE)
    return session.connection().execute(delete(table).where(tuple_(*key).in_(some))).rowcount > 0


def purge_some(session: Session) -> bool:
    """Remove part of what deleted runs and dropped checkpoints left. False when there was nothing."""
    run_id = session.scalar(select(RunRow.id).where(RunRow.deleted).limit(1))
    if run_id is None:
        return blobs.collect(session)
    if _delete_some(session, PointRow, series.of_run(run_id)):
        return True
    if _delete_some(session, EpisodeRow, EpisodeRow.run_id == run_id):
        return True
    blobs.release(session, PartRow.checkpoint_id.in_(select(CheckpointRow.id).filter_by(run_id=run_id)))
    session.execute(delete(RunRow).filter_by(id=run_id))
    return True
