"""The steps of a search, each one transaction. Each checks that nobody has paused or stopped it meanwhile."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.config.experiments.request import ExperimentRequest
from qscope.config.experiments.search import Changes
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.resources import SearchState, Trial
from qscope.service.runs import experiment_controls
from qscope.store import runs
from qscope.store.models import ExperimentRow


def create(session: Session, request: ExperimentRequest, first: Changes, plan: Plan) -> int:
    """With its first trial, as an experiment lasts only as long as it has a run."""
    assert request.search
    state = SearchState(trials=request.search.most_trials, minutes=request.search.minutes)
    session.add(row := ExperimentRow(request=request, seeds=request.seed_list, search=state))
    session.flush()
    add_trial(session, row.id, Trial(number=1, changes=first), plan)
    return row.id


def list_searching(session: Session) -> dict[int, SearchState]:
    rows = session.execute(
        select(ExperimentRow.id, ExperimentRow.search).where(ExperimentRow.search.is_not(None))
    )
    return {row.id: row.search for row in rows if row.search.status == "searching"}


def update(session: Session, /, experiment_id: int, **changes: Any) -> ExperimentRow | None:
    """None, and no change, unless it is still searching."""
    row = session.get(ExperimentRow, experiment_id)
    if not (row and row.search and row.search.status == "searching"):
        return None
    row.search = row.search.model_copy(update=changes)
    return row


def add_trial(session: Session, experiment_id: int, trial: Trial, plan: Plan) -> None:
    if update(session, experiment_id, started=trial.number):
        text = f"Created as trial {trial.number} of experiment {experiment_id}."
        runs.add(session, plan, text, experiment_id=experiment_id, trial=trial)


def finish(
    session: Session, experiment_id: int, winner: Trial | None, plans: experiment_controls.Plans
) -> None:
    """The winner is fixed from here on, or the fresh seeds would have a part in choosing it."""
    if row := update(session, experiment_id, status="finished", winner=winner):
        experiment_controls.add_runs(session, experiment_id, row.seeds, plans)
