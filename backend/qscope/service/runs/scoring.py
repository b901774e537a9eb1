"""What an evaluation's result, or its failure, does to its checkpoint and its run."""

from typing import get_args

from sqlalchemy.orm import Session

from qscope.protocol.rest.resources import Purpose
from qscope.protocol.workers.events import EvaluationResult, MetricPoint
from qscope.service.runs import lifecycle
from qscope.store import evaluations
from qscope.store.columns import finite
from qscope.store.events import CheckpointChanged, HaltRequested, RunChanged, publish
from qscope.store.models import CheckpointRow, EvaluationRow, RunRow
from qscope.store.queries import fetch
from qscope.store.records import episodes, lineage, log, series
from qscope.store.saved import checkpoints


def complete(session: Session, evaluation_id: int, result: EvaluationResult) -> None:
    if not evaluations.is_due(session, evaluation_id):
        return
    row = fetch(session, EvaluationRow, evaluation_id)
    run = fetch(session, RunRow, row.run_id)
    row.status, row.returns = "completed", [finite(score) for score in result.returns]
    row.mean, row.distinct_episodes = episodes.mean(row.returns), result.distinct_episodes
    if row.purpose == "final":
        _set_final_score(session, run, row)
    if row.purpose == "periodic":
        checkpoint = session.get_one(CheckpointRow, row.checkpoint_id)
        checkpoint.score = row.mean
        series.append(session, run, _as_points(row.step, result))
        lineage.copy_to_forks(session, run, row.step)
    checkpoints.apply_retention(session, run)
    if row.purpose == "periodic":
        publish(session, CheckpointChanged(checkpoints.describe(checkpoint, run)))


def _as_points(step: int, result: EvaluationResult) -> list[MetricPoint]:
    measured = (result.returns, [result.predicted_q], [result.actual_return])
    known = ([value for value in values if value is not None] for values in measured)
    return [
        MetricPoint(name, step, sum(values) / len(values), min(values), max(values), len(values))
        for name, values in zip(series.LATE_METRICS, known, strict=True)
        if values
    ]


def _set_final_score(session: Session, run: RunRow, row: EvaluationRow) -> None:
    run.final_score, run.final_distinct_episodes = row.mean, row.distinct_episodes
    score = "not a finite number" if row.mean is None else f"{row.mean:,.6g}"
    text = f"Final score {score}, over {row.episodes} episodes of the checkpoint at step {row.step:,}."
    if row.distinct_episodes == 1 < row.episodes:
        text += " They were all one and the same episode."
    elif row.distinct_episodes and row.distinct_episodes < row.episodes:
        text += f" Only {row.distinct_episodes} were distinct; the rest repeated those step for step."
    if run.status == "running":
        lifecycle.set_status(session, run, "completed", "completed", text)
    else:
        log.note(session, run, "scored", text)
        publish(session, RunChanged(run.id))


def fail(
    session: Session, evaluation_id: int, reason: str, traceback: str = "", worker_lost: bool = False
) -> None:
    """If it hung or killed its worker, the run's other checkpoints would too, so their evaluations stop.

    A requested evaluation may have seeds and settings of its own, so it never fails the run.
    """
    if not evaluations.is_due(session, evaluation_id):
        return
    row = fetch(session, EvaluationRow, evaluation_id)
    run = fetch(session, RunRow, row.run_id)
    row.status, row.error = "failed", reason
    text = f"The {row.purpose} evaluation of step {row.step:,} failed: {reason}"
    log.note(session, run, None, f"{text}\n{traceback}".strip(), "error")
    fails_run = row.purpose == "final" or (worker_lost and row.purpose == "periodic")
    if fails_run and run.status in ("queued", "running"):
        lifecycle.set_failed(session, run, text)
        publish(session, HaltRequested(run.id))  # so that a trainer saves the run, and ends
    checkpoints.apply_retention(session, run)
    if worker_lost:
        evaluations.stop(session, run, ["requested"] if row.purpose == "requested" else get_args(Purpose))
