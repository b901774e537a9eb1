"""Experiments: variants × seeds, each a run."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.schema.plan import Plan
from qscope.schema.requests import ExperimentRequest
from qscope.schema.resources import Experiment, ExperimentHeading, Page
from qscope.store import runs
from qscope.store.models import ExperimentRow, RunRow
from qscope.store.queries import Slice, fetch, page


def create(session: Session, request: ExperimentRequest, plans: Sequence[tuple[str, Plan]]) -> int:
    """`plans` pairs each run with its variant's label, in the order in which they will start."""
    row = ExperimentRow(name=request.name, variants=list(request.variants), seeds=request.seeds)
    session.add(row)
    session.flush()
    for label, plan in plans:
        runs.add(session, plan, f"Created for experiment {row.id}.", experiment_id=row.id, variant=label)
    return row.id


def _heading(row: ExperimentRow) -> ExperimentHeading:
    return ExperimentHeading.model_validate(row, from_attributes=True)


def get(session: Session, experiment_id: int) -> Experiment:
    heading = _heading(fetch(session, ExperimentRow, experiment_id))
    members = session.scalars(select(RunRow).filter_by(experiment_id=experiment_id).order_by(RunRow.id))
    return Experiment(**dict(heading), runs=[runs.describe(run) for run in members])


def list_experiments(session: Session, part: Slice) -> Page[ExperimentHeading]:
    return page(session, select(ExperimentRow).order_by(ExperimentRow.id.desc()), part, _heading)
