"""What a person can do to an experiment as a whole, each in one transaction."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from qscope.config.experiments.request import ExperimentRequest
from qscope.errors import ConflictError
from qscope.protocol.rest.plan import Plan
from qscope.service.runs import controls
from qscope.store import evaluations, runs
from qscope.store.events import SearchResumed, publish
from qscope.store.experiments import members_of
from qscope.store.models import ExperimentRow, HaltStatus
from qscope.store.queries import fetch

Plans = Sequence[tuple[str, Plan]]  # each run with its variant's label, in the order in which they will start


def create(session: Session, request: ExperimentRequest, lesson: str | None, plans: Plans) -> int:
    row = ExperimentRow(request=request, lesson=lesson, seeds=[])
    session.add(row)
    session.flush()
    add_runs(session, row.id, [], plans)
    return row.id


def add_runs(session: Session, experiment_id: int, seeds_before: list[int], plans: Plans) -> None:
    row = fetch(session, ExperimentRow, experiment_id)
    if row.seeds != seeds_before:
        raise ConflictError("seeds were added to the experiment meanwhile; ask again if you want more")
    row.seeds = list(dict.fromkeys([*row.seeds, *(plan.config.seed for _, plan in plans)]))
    is_paused = _is_paused(session, experiment_id)
    for label, plan in plans:
        run = runs.add(
            session, plan, f"Created for experiment {row.id}.", experiment_id=row.id, variant=label
        )
        if is_paused:
            controls.halt(session, run.id, "paused")


def _is_paused(session: Session, experiment_id: int) -> bool:
    """Whether someone has paused, or is pausing, every unfinished run."""
    unfinished = [
        run for run in members_of(session, experiment_id) if run.status in ("queued", "running", "paused")
    ]
    # A run that is paused with an error waits out a storage fault, and goes on by itself.
    return bool(unfinished) and all(
        "paused" in (run.status, run.halt_request) and not run.error for run in unfinished
    )


def halt(session: Session, experiment_id: int, status: HaltStatus) -> tuple[list[int], list[int]]:
    """Ask the runs in training to halt, and pause the queued ones, so that none takes a core that comes free.

    Returns the ids of those that are halting, and of those that are paused.
    """
    members = members_of(session, experiment_id)
    row = fetch(session, ExperimentRow, experiment_id)
    if row.search and row.search.status in ("searching", "paused"):
        row.search = row.search.model_copy(update={"status": status})
    for run in members:
        # A run that only awaits its final score still gets it, as do runs that are stopped in training.
        is_being_scored = status == "stopped" and evaluations.awaits_final(session, run)
        if run.status in ("queued", "running") and not is_being_scored:
            controls.halt(session, run.id, status if run.status == "running" else "paused")
    halting = [run.id for run in members if run.halt_request]
    return halting, [run.id for run in members if run.status == "paused"]


def resume(session: Session, experiment_id: int) -> None:
    """In their first order, which is seed by seed. A search's trials are left alone once it has a winner."""
    row = fetch(session, ExperimentRow, experiment_id)
    has_winner = bool(row.search and row.search.winner)
    if row.search and not has_winner:
        row.search = row.search.model_copy(update={"status": "searching", "error": None})
        publish(session, SearchResumed())
    for run in members_of(session, experiment_id):
        if run.status != "completed" and not (run.diverged or run.pruned or (run.trial and has_winner)):
            controls.resume(session, run.id)
