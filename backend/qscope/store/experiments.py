"""Experiments: variants × seeds, each a run. What is done to one as a whole is one transaction."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from qscope.schema.experiments import ExperimentRequest
from qscope.schema.plan import Plan
from qscope.schema.resources import Experiment, ExperimentHeading, Page
from qscope.store import controls, deletion, evaluations, runs
from qscope.store.errors import ConflictError
from qscope.store.models import ExperimentRow, HaltStatus, RunRow
from qscope.store.queries import Slice, fetch, page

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
        run for run in _members(session, experiment_id) if run.status in ("queued", "running", "paused")
    ]
    # A run that is paused with an error waits out a storage fault, and goes on by itself.
    return bool(unfinished) and all(
        "paused" in (run.status, run.halt_request) and not run.error for run in unfinished
    )


def _heading(session: Session, row: ExperimentRow) -> ExperimentHeading:
    counts = select(RunRow.status, func.count()).filter_by(experiment_id=row.id).group_by(RunRow.status)
    return ExperimentHeading(
        id=row.id,
        name=row.request.name,
        created_at=row.created_at,
        variants=list(row.request.expand()),
        seeds=row.seeds,
        lesson=row.lesson,
        statuses=dict(session.execute(counts).all()),
    )


def _members(session: Session, experiment_id: int) -> Sequence[RunRow]:
    fetch(session, ExperimentRow, experiment_id)
    return session.scalars(select(RunRow).filter_by(experiment_id=experiment_id).order_by(RunRow.id)).all()


def get(session: Session, experiment_id: int) -> Experiment:
    row = fetch(session, ExperimentRow, experiment_id)
    members = [runs.describe(run) for run in _members(session, experiment_id)]
    return Experiment(**dict(_heading(session, row)), request=row.request, runs=members)


def list_experiments(session: Session, lesson: str | None, part: Slice) -> Page[ExperimentHeading]:
    query = select(ExperimentRow).order_by(ExperimentRow.id.desc())
    if lesson is not None:
        query = query.filter_by(lesson=lesson)
    return page(session, query, part, lambda row: _heading(session, row))


def seeds_used_by(session: Session, lesson: str) -> list[int]:
    lists = session.scalars(select(ExperimentRow.seeds).filter_by(lesson=lesson))
    return [seed for seeds in lists for seed in seeds]


def halt(session: Session, experiment_id: int, status: HaltStatus) -> tuple[list[int], list[int]]:
    """Ask the runs in training to halt, and pause the queued ones, so that none takes a core that comes free.

    Returns the ids of those that are halting, and of those that are paused.
    """
    members = _members(session, experiment_id)
    for run in members:
        # One that only waits for its score keeps it, as the runs that are stopped in training get theirs.
        is_being_scored = status == "stopped" and evaluations.awaits_final(session, run)
        if run.status in ("queued", "running") and not is_being_scored:
            controls.halt(session, run.id, status if run.status == "running" else "paused")
    halting = [run.id for run in members if run.halt_request]
    return halting, [run.id for run in members if run.status == "paused"]


def resume(session: Session, experiment_id: int) -> None:
    """In their first order, which is seed by seed."""
    for run in _members(session, experiment_id):
        if run.status != "completed" and not run.diverged:
            controls.resume(session, run.id)


def mark_deleted(session: Session, experiment_id: int) -> None:
    for run in _members(session, experiment_id):
        deletion.mark(session, run.id)


def ids_of_lessons(session: Session) -> set[int]:
    """The experiments that lessons started."""
    return set(session.scalars(select(ExperimentRow.id).where(ExperimentRow.lesson.is_not(None))))
