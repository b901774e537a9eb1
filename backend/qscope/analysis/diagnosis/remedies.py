"""Changes to a config, and the checkpoint to try them from."""

from typing import Any, NamedTuple

from qscope.analysis.diagnosis.history import History
from qscope.config.forking import weight_conflicts
from qscope.config.limits import MAX_STEPS
from qscope.config.merging import merge
from qscope.config.resolving import validate
from qscope.protocol.rest.diagnosis import Remedy


class Change(NamedTuple):
    text: str  # what to do, in lower case
    config: dict[str, Any]


def _remedy(changes: list[Change], start: str, checkpoint_id: int | None, step: int) -> Remedy:
    *others, last = (change.text for change in changes)
    text = f"{start}: {', '.join(others)}{', and ' if others else ''}{last}."
    merged = merge({}, *(change.config for change in changes))
    return Remedy(text=text, changes=merged, checkpoint_id=checkpoint_id, step=step)


def afresh(*changes: Change) -> Remedy:
    """For a change that the present weights do not fit."""
    return _remedy(list(changes), "Start afresh", None, 0)


def fork(history: History, by: int, *changes: Change) -> Remedy:
    """From the last checkpoint up to a step, or else the first; afresh if its weights would not fit."""
    changed = validate(merge(history.config.model_dump(), *(change.config for change in changes)))
    if not history.checkpoints or weight_conflicts(history.config, changed):
        return afresh(*changes)
    earlier = [checkpoint for checkpoint in history.checkpoints if checkpoint.step <= by]
    start = earlier[-1] if earlier else history.checkpoints[0]
    is_lengthened = any("total_steps" in change.config for change in changes)
    needs_room = start.step >= history.config.total_steps and not is_lengthened
    more = [longer(history, 2)] if needs_room else []
    return _remedy([*changes, *more], f"Fork at step {start.step:,}", start.id, start.step)


def fork_before(history: History, began: int, *changes: Change) -> Remedy:
    """From halfway to the step at which the trouble showed, since its cause lies earlier."""
    return fork(history, (history.first_step + began) // 2, *changes)


def longer(history: History, factor: int) -> Change:
    """What was worked out from the old length is worked out again."""
    total = min(MAX_STEPS, factor * history.config.total_steps)
    config = {"total_steps": total, "checkpoint": {"every": None}, "optimizer": {"decay_steps": None}}
    return Change(f"train to step {total:,}", config)


def rate(old: float, new: float) -> Change:
    new = float(f"{new:.1g}")
    verb = "lower" if new < old else "raise"
    return Change(f"{verb} the learning rate from {old:.3g} to {new:g}", {"optimizer": {"lr": new}})


def usual_rate(history: History) -> float:
    """One that suits the optimiser and the kind of network."""
    config, is_sgd = history.config, history.config.optimizer.kind == "sgd"
    if config.network.kind == "tabular":
        # A batch's loss is a mean, and an entry of a table is in few of its transitions.
        return min(1, max(0.1, config.batch_size / 64)) if is_sgd else 0.1
    return 1e-2 if is_sgd or config.network.kind == "linear" else 1e-3


def lower_rate(history: History, factor: float, step: int = 0) -> Change:
    """From where its schedule stood at a step, and at least as far as the usual rate."""
    rates = history.curve("learning_rate")
    old = float(rates.mean[rates.steps <= step].min(initial=history.config.optimizer.lr))
    return rate(old, min(old / factor, usual_rate(history)))


def missing_stabilisers(history: History) -> list[Change]:
    """Those of DQN's own cures for instability that the run does without."""
    config = history.config
    wanted = [
        (config.target.kind == "none", Change("use a target network", {"target": {"kind": "hard"}})),
        (config.replay.kind == "none", Change("use replay", {"replay": {"kind": "uniform"}})),
        (config.gamma == 1, Change("discount by 0.99", {"gamma": 0.99})),
    ]
    return [change for is_missing, change in wanted if is_missing]


def clipping(history: History) -> list[Change]:
    limit = history.config.max_grad_norm
    return [Change("clip the gradient to 10", {"max_grad_norm": 10})] if limit is None or limit > 10 else []


def more_exploration(steps: int, repeat: int | None = None) -> Change:
    """A fork that is given `start` begins the schedule again at its own first step."""
    schedule = {"start": 1.0, "end": 0.1, "steps": steps}
    held = f", holding each random action for {repeat} steps" if repeat else ""
    config = {"kind": "epsilon_greedy", **schedule} | ({"repeat": repeat} if repeat else {})
    return Change(f"explore for {steps:,} steps{held}", {"exploration": config})
