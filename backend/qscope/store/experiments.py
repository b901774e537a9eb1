"""Experiments as rows: variants × seeds, each a run."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from qscope.config.experiments.search import BEST, START
from qscope.protocol.rest.resources import Experiment, ExperimentHeading, Page
from qscope.store import deletion, runs
from qscope.store.models import ExperimentRow, RunRow
from qscope.store.queries import Slice, fetch, page


def _heading(session: Session, row: ExperimentRow) -> ExperimentHeading:
    counts = select(RunRow.status, func.count()).filter_by(experiment_id=row.id).group_by(RunRow.status)
    winner = row.search and row.search.winner
    return ExperimentHeading(
        id=row.id,
        name=row.request.name,
        created_at=row.created_at,
        variants=[START, BEST] if winner else list(row.request.expand()),
        seeds=row.seeds,
        lesson=row.lesson,
        statuses=dict(session.execute(counts).all()),
        search=row.search,
    )


def members_of(session: Session, experiment_id: int) -> Sequence[RunRow]:
    fetch(session, ExperimentRow, experiment_id)
    return session.scalars(select(RunRow).filter_by(experiment_id=experiment_id).order_by(RunRow.id)).all()


def get(session: Session, experiment_id: int) -> Experiment:
    row = fetch(session, ExperimentRow, experiment_id)
    members = [runs.describe(run) for run in members_of(session, experiment_id)]
    return Experiment(**dict(_heading(session, row)), request=row.request, runs=members)


def list_experiments(session: Session, lesson: str | None, part: Slice) -> Page[ExperimentHeading]:
    query = select(ExperimentRow).order_by(ExperimentRow.id.desc())
    if lesson is not None:
        query = query.filter_by(lesson=lesson)
    return page(session, query, part, lambda row: _heading(session, row))


def seeds_used_by(session: Session, lesson: str) -> list[int]:
    lists = session.scalars(select(ExperimentRow.seeds).filter_by(lesson=lesson))
    return [seed for seeds in lists for seed in seeds]


def mark_deleted(session: Session, experiment_id: int) -> None:
    for run in members_of(session, experiment_id):
        deletion.mark(session, run.id)
