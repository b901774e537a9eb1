"""A fork holds its own copy of the points that came before it, so its curves outlive its ancestors."""

from sqlalchemy import ColumnElement, exists, func, insert, literal, select
from sqlalchemy.orm import Session, aliased

from qscope.metrics import METRICS
from qscope.store.models import PointRow, RunRow
from qscope.store.records import series


def _copy_from_parent(session: Session, fork: RunRow, name: str, *which: ColumnElement[bool]) -> None:
    assert fork.parent_id is not None
    source = series.series_ids(session, fork.parent_id)[name]
    own, held = series.add_series(session, fork.id, [name])[name], aliased(PointRow)
    is_new = ~exists().where(held.series_id == own, held.level == PointRow.level, held.step == PointRow.step)
    points = select(literal(own), *PointRow.__table__.columns[1:]).where(
        PointRow.series_id == source, PointRow.step < series.first_own_step(fork), is_new, *which
    )
    fork.point_count += session.scalar(points.where(PointRow.level == 0).with_only_columns(func.count())) or 0
    session.connection().execute(insert(PointRow).from_select(PointRow.__table__.columns.keys(), points))


def inherit_curves(session: Session, parent: RunRow, fork: RunRow) -> None:
    """Not a watched loop's own metrics, which the fork would never go on with."""
    for name in series.series_ids(session, parent.id):
        if not parent.watched or name in METRICS:
            _copy_from_parent(session, fork, name)


def copy_to_forks(session: Session, run: RunRow, step: int) -> None:
    """An evaluation may end after its checkpoint has been forked."""
    names = [name for name in series.series_ids(session, run.id) if name in series.LATE_METRICS]
    later = select(RunRow).filter_by(parent_id=run.id).where(RunRow.fork_step >= step)
    for fork in session.scalars(later).all():
        for name in names:
            _copy_from_parent(session, fork, name, PointRow.level == 0, PointRow.step == step)
        copy_to_forks(session, fork, step)
