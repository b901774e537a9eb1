"""A run's records up to a step, gathered for a diagnosis."""

from sqlalchemy.orm import Session

from qscope.protocol.rest.diagnosis import RunRecords
from qscope.protocol.rest.resources import Lineage, Run, Series
from qscope.store import runs
from qscope.store.models import RunRow
from qscope.store.records import series
from qscope.store.saved import checkpoints

_POINTS = 200
_FAMILIES = (
    "episode_return",
    "episode_length",
    "eval_return",
    "predicted_q",
    "actual_return",
    "reward",
    "q_value",
    "grad_norm",
    "layer_grad_norm",
    "dead_units",
    "top_action_share",
    "distinct_states",
    "epsilon",
    "temperature",
    "learning_rate",
    "td_error",
)


def _with_parents(session: Session, run: Run, lineage: Lineage, scores: Series) -> Series:
    """Prepend the parent's scores, which show what the fork knew at its start, if both have one task."""
    parent = session.get(RunRow, lineage.run_id)
    task = {"env", "env_kwargs", "atari", "max_episode_steps", "evaluation"}
    own_task = run.config.model_dump(include=task)
    if not parent or parent.deleted or parent.config.model_dump(include=task) != own_task:
        return scores
    earlier = series.read(session, parent.id, "eval_return", _POINTS, end=lineage.step)
    return Series(**{field: before + getattr(scores, field) for field, before in earlier})


def read_history(session: Session, run_id: int, checkpoint_id: int | None) -> RunRecords:
    run = runs.get(session, run_id)
    step = run.step if checkpoint_id is None else checkpoints.choose(session, run_id, checkpoint_id).step
    names = (metric.name for metric in series.list_metrics(session, run_id))
    read = {
        name: series.read(session, run_id, name, _POINTS, end=step)
        for name in names
        if name.partition(".")[0] in _FAMILIES
    }
    if run.parent and run.parent.run_id and "eval_return" in read:
        read["eval_return"] = _with_parents(session, run, run.parent, read["eval_return"])
    saved = checkpoints.list_checkpoints(session, run_id, checkpoints.ALL).items
    return RunRecords(run, step, read, [checkpoint for checkpoint in saved if checkpoint.step <= step])
