"""Evaluations: their rows, and the queue of those still to do."""

from collections.abc import Collection, Mapping
from typing import get_args

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session, aliased

from qscope.config.scoring import FINAL_SEED, final_episodes
from qscope.protocol.rest.requests import EvaluationRequest
from qscope.protocol.rest.resources import Evaluation, Page, Purpose
from qscope.store import runs
from qscope.store.events import CheckpointChanged, EvaluationsChanged, RunChanged, publish
from qscope.store.models import CheckpointRow, EvaluationRow, RunRow
from qscope.store.queries import Slice, build, fetch, page
from qscope.store.records import log
from qscope.store.saved import checkpoints, manifests
from qscope.store.saved.checkpoints import IS_PENDING

_FINAL = aliased(EvaluationRow)
_PAUSED_IN_SCORING = (
    select(_FINAL.run_id)
    .join(RunRow, RunRow.id == _FINAL.run_id)
    .where(_FINAL.purpose == "final", _FINAL.status == "queued", RunRow.status == "paused")
)
_IS_DUE = IS_PENDING & (
    (EvaluationRow.purpose == "requested") | EvaluationRow.run_id.not_in(_PAUSED_IN_SCORING)
)


def _describe(row: EvaluationRow, run: RunRow) -> Evaluation:
    return build(Evaluation, row, normalized_score=runs.normalize(run, row.mean))


def get(session: Session, evaluation_id: int) -> Evaluation:
    row = fetch(session, EvaluationRow, evaluation_id)
    return _describe(row, fetch(session, RunRow, row.run_id))


def list_evaluations(session: Session, run_id: int, part: Slice) -> Page[Evaluation]:
    run = fetch(session, RunRow, run_id)
    query = select(EvaluationRow).filter_by(run_id=run_id).order_by(EvaluationRow.id)
    return page(session, query, part, lambda row: _describe(row, run))


def request(session: Session, checkpoint_id: int, asked: EvaluationRequest) -> Evaluation:
    checkpoint, run = checkpoints.fetch_with_run(session, checkpoint_id)
    publish(session, CheckpointChanged(checkpoints.describe(checkpoint, run)))  # for other open tabs
    settings = _final_settings(run) | asked.model_dump(exclude_none=True)
    return _describe(checkpoints.queue_evaluation(session, checkpoint, purpose="requested", **settings), run)


def _final_settings(run: RunRow) -> dict[str, object]:
    return {
        "episodes": final_episodes(run.config),
        "seed": FINAL_SEED,
        "epsilon": run.config.evaluation.epsilon,
    }


def queue_final(session: Session, run: RunRow) -> None:
    withdraw_final(session, run)
    last = _last_scheduled(session, run) if run.diverged else manifests.newest_checkpoint(session, run.id)
    if last:
        checkpoints.queue_evaluation(session, last, purpose="final", **_final_settings(run))


def _last_scheduled(session: Session, run: RunRow) -> CheckpointRow | None:
    """Not a recovery snapshot, whose step depends on the clock. A fork may have only its first weights."""
    scheduled = CheckpointRow.periodic | (CheckpointRow.step == run.fork_step)
    return session.scalar(
        manifests.checkpoints_of(run.id).where(scheduled).order_by(CheckpointRow.step.desc())
    )


def withdraw_final(session: Session, run: RunRow) -> None:
    run.final_score = run.final_distinct_episodes = None
    session.execute(delete(EvaluationRow).filter_by(run_id=run.id, purpose="final"))
    publish(session, EvaluationsChanged())


def awaits_final(session: Session, run: RunRow) -> bool:
    pending = exists().where(EvaluationRow.run_id == run.id, EvaluationRow.purpose == "final", IS_PENDING)
    return bool(session.scalar(select(pending)))


def rewind(session: Session, run: RunRow, step: int) -> None:
    later = (EvaluationRow.run_id == run.id, EvaluationRow.step > step)
    session.execute(delete(EvaluationRow).where(*later, EvaluationRow.purpose != "requested"))
    error = "its checkpoint was lost when the run went back to an earlier one"
    is_pinned = exists().where(CheckpointRow.id == EvaluationRow.checkpoint_id, CheckpointRow.pinned)
    lost = update(EvaluationRow).where(*later, IS_PENDING, ~is_pinned)
    session.execute(lost.values(status="failed", error=error))
    publish(session, EvaluationsChanged())


def find_next(
    session: Session, purpose: Purpose, seconds_spent: Mapping[int, float], busy_runs: Collection[int] = ()
) -> EvaluationRow | None:
    """The run that has had the least evaluation time goes first, and each run's own go in order.

    So a fast environment's scores do not wait behind all of a slow one's.
    """
    heads = select(func.min(EvaluationRow.id)).filter_by(purpose=purpose)
    heads = heads.where(_IS_DUE, EvaluationRow.run_id.not_in(busy_runs)).group_by(EvaluationRow.run_id)
    return min(
        session.scalars(select(EvaluationRow).where(EvaluationRow.id.in_(heads))),
        key=lambda head: (seconds_spent.get(head.run_id, 0), head.id),
        default=None,
    )


def take_next(
    session: Session, purpose: Purpose, seconds_spent: Mapping[int, float], busy_runs: Collection[int] = ()
) -> EvaluationRow | None:
    if row := find_next(session, purpose, seconds_spent, busy_runs):
        row.status = "running"
    return row


def put_back(session: Session, evaluation_id: int) -> None:
    session.execute(
        update(EvaluationRow).filter_by(id=evaluation_id, status="running").values(status="queued")
    )


def is_due(session: Session, evaluation_id: int) -> bool:
    """Not once it is stopped or paused, or its run is deleted, rewound or resumed."""
    return session.scalar(select(EvaluationRow.id).filter_by(id=evaluation_id).where(_IS_DUE)) is not None


def pause(session: Session, run: RunRow) -> None:
    """For a run that is paused as it awaits its final score. Its evaluations begin again on resuming."""
    under_way = update(EvaluationRow).filter_by(run_id=run.id, status="running")
    session.execute(under_way.where(EvaluationRow.purpose != "requested").values(status="queued"))
    publish(session, EvaluationsChanged())


def stop(session: Session, run: RunRow, purposes: Collection[Purpose] = get_args(Purpose)) -> None:
    """Drop those that are queued or under way, and the checkpoints that were kept only for them."""
    pending = update(EvaluationRow).where(
        EvaluationRow.run_id == run.id, EvaluationRow.purpose.in_(purposes), IS_PENDING
    )
    if count := len(session.scalars(pending.values(status="stopped").returning(EvaluationRow.id)).all()):
        log.note(session, run, "note", f"Stopped {count:,} unfinished evaluation{'s' * (count > 1)}.")
        checkpoints.apply_retention(session, run)
        publish(session, EvaluationsChanged())
        publish(session, RunChanged(run.id))
