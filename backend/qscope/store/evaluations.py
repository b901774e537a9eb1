"""Evaluations: the queue of those to do, and what each result changes."""

from collections.abc import Mapping

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from qscope.schema.events import EvaluationResult, MetricPoint
from qscope.schema.requests import EvaluationRequest
from qscope.schema.resources import Evaluation, Page, Purpose
from qscope.schema.scoring import FINAL_SEED, final_episodes
from qscope.store import checkpoints, episodes, log, manifests, runs, series
from qscope.store.checkpoints import IS_PENDING
from qscope.store.columns import finite
from qscope.store.models import CheckpointRow, EvaluationRow, RunRow
from qscope.store.news import CheckpointChanged, EvaluationsChanged, RunChanged, announce
from qscope.store.queries import Slice, fetch, page


def _describe(row: EvaluationRow, run: RunRow) -> Evaluation:
    stored = {name: getattr(row, name) for name in Evaluation.model_fields if name != "normalized_score"}
    return Evaluation(**stored, normalized_score=runs.normalize(run, row.mean))


def get(session: Session, evaluation_id: int) -> Evaluation:
    row = fetch(session, EvaluationRow, evaluation_id)
    return _describe(row, fetch(session, RunRow, row.run_id))


def list_evaluations(session: Session, run_id: int, part: Slice) -> Page[Evaluation]:
    run = fetch(session, RunRow, run_id)
    query = select(EvaluationRow).filter_by(run_id=run_id).order_by(EvaluationRow.id)
    return page(session, query, part, lambda row: _describe(row, run))


def request(session: Session, checkpoint_id: int, asked: EvaluationRequest) -> Evaluation:
    checkpoint, run = checkpoints.fetch_with_run(session, checkpoint_id)
    announce(session, CheckpointChanged(checkpoints.describe(checkpoint, run)))  # for other open tabs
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
    if last := manifests.newest_checkpoint(session, run.id):
        checkpoints.queue_evaluation(session, last, purpose="final", **_final_settings(run))


def withdraw_final(session: Session, run: RunRow) -> None:
    run.final_score = None
    session.execute(delete(EvaluationRow).filter_by(run_id=run.id, purpose="final"))
    announce(session, EvaluationsChanged())


def awaits_final(session: Session, run: RunRow) -> bool:
    pending = exists().where(EvaluationRow.run_id == run.id, EvaluationRow.purpose == "final", IS_PENDING)
    return bool(session.scalar(select(pending)))


def rewind(session: Session, run: RunRow, step: int) -> None:
    later = (EvaluationRow.run_id == run.id, EvaluationRow.step > step)
    session.execute(delete(EvaluationRow).where(*later, EvaluationRow.purpose != "requested"))
    error = "its checkpoint was lost when the run went back to an earlier one"
    session.execute(update(EvaluationRow).where(*later, IS_PENDING).values(status="failed", error=error))
    announce(session, EvaluationsChanged())


def take_next(session: Session, purpose: Purpose, seconds_spent: Mapping[int, float]) -> EvaluationRow | None:
    """The run that has had least of the player's time goes first, and each run's own go in order.

    So a quick game's scores do not wait behind all of a slow one's.
    """
    heads = select(func.min(EvaluationRow.id)).filter_by(purpose=purpose).where(IS_PENDING)
    row = min(
        session.scalars(
            select(EvaluationRow).where(EvaluationRow.id.in_(heads.group_by(EvaluationRow.run_id)))
        ),
        key=lambda head: (seconds_spent.get(head.run_id, 0), head.id),
        default=None,
    )
    if row:
        row.status = "running"
    return row


def is_pending(session: Session, evaluation_id: int) -> bool:
    return bool(session.scalar(select(exists().where(EvaluationRow.id == evaluation_id, IS_PENDING))))


def complete(session: Session, evaluation_id: int, result: EvaluationResult) -> None:
    if not is_pending(session, evaluation_id):
        return
    row = fetch(session, EvaluationRow, evaluation_id)
    run = fetch(session, RunRow, row.run_id)
    row.status, row.returns = "completed", [finite(score) for score in result.returns]
    row.mean = episodes.mean(row.returns)
    if row.purpose == "final":
        _set_final_score(session, run, row)
    if row.purpose == "periodic":
        checkpoint = session.get_one(CheckpointRow, row.checkpoint_id)
        checkpoint.score = row.mean
        series.append(session, run, _as_points(row.step, result))
    checkpoints.review(session, run)
    if row.purpose == "periodic":
        announce(session, CheckpointChanged(checkpoints.describe(checkpoint, run)))


def _as_points(step: int, result: EvaluationResult) -> list[MetricPoint]:
    measured = (result.returns, [result.predicted_q], [result.actual_return])
    known = ([value for value in values if value is not None] for values in measured)
    return [
        MetricPoint(name, step, sum(values) / len(values), min(values), max(values), len(values))
        for name, values in zip(series.LATE_METRICS, known, strict=True)
        if values
    ]


def _set_final_score(session: Session, run: RunRow, row: EvaluationRow) -> None:
    run.final_score = row.mean
    score = "not a finite number" if row.mean is None else f"{row.mean:,.6g}"
    text = f"Final score {score}, over {row.episodes} episodes of the checkpoint at step {row.step:,}."
    if run.status == "running":
        runs.set_status(session, run, "completed", "completed", text)
    else:
        log.note(session, run, "scored", text)
        announce(session, RunChanged(run.id))


def fail(session: Session, evaluation_id: int, reason: str, traceback: str) -> None:
    if not is_pending(session, evaluation_id):
        return
    row = fetch(session, EvaluationRow, evaluation_id)
    run = fetch(session, RunRow, row.run_id)
    row.status, row.error = "failed", reason
    text = f"The {row.purpose} evaluation of step {row.step:,} failed: {reason}"
    log.note(session, run, None, f"{text}\n{traceback}".strip(), "error")
    if row.purpose == "final" and run.status == "running":
        runs.set_failed(session, run, text)
    checkpoints.review(session, run)
