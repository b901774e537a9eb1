"""A run's records up to a step, gathered for a diagnosis."""

from sqlalchemy.orm import Session

from qscope.metrics import is_built_in
from qscope.protocol.rest.diagnosis import RunRecords
from qscope.protocol.rest.resources import Lineage, Run, Series
from qscope.store import runs
from qscope.store.models import RunRow
from qscope.store.records import series
from qscope.store.saved import checkpoints

_POINTS = 200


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
    names = filter(is_built_in, series.series_ids(session, run_id))
    read = {name: series.read(session, run_id, name, _POINTS, end=step) for name in names}
    if run.parent and run.parent.run_id and "eval_return" in read:
        read["eval_return"] = _with_parents(session, run, run.parent, read["eval_return"])
    saved = checkpoints.list_checkpoints(session, run_id, checkpoints.ALL).items
    return RunRecords(run, step, read, [checkpoint for checkpoint in saved if checkpoint.step <= step])
