"""Trouble that was there from the start, in what the run was given. It shows later under other names."""

import numpy as np

from qscope.analysis.diagnosis import remedies
from qscope.analysis.diagnosis.history import History, Symptom, cite, detector
from qscope.analysis.diagnosis.remedies import Change
from qscope.analysis.figures import figure
from qscope.config.environment import PixelObservation
from qscope.config.presets import preset_values
from qscope.config.presets.task import Task

_MIN_READINGS = 3
_TINY_FRAME = 16  # pixels a side
_MIN_EPSILON = 0.02
_ENOUGH_RANDOM_ACTIONS = 2000
_COLD = 1e-4  # a temperature at which softmax is greedy
_TOO_HIGH_FOR_A_TABLE, _TOO_HIGH = 10, 30  # times the usual rate


def _lack_of_exploration(history: History) -> tuple[str, str] | None:
    """The evidence, and its metric."""
    if temperature := history.curve("temperature"):
        highest = temperature.high.max()
        return (
            (f"The temperature has never been above {highest:g}.", "temperature") if highest < _COLD else None
        )
    # A fork that goes on at the end of a schedule did its exploring as its parent.
    is_going_on = history.first_step and getattr(history.config.exploration, "start", True)
    metric = "explored" if history.curve("explored") else "epsilon"
    if not (epsilon := history.curve(metric)) or is_going_on:
        return None
    taken = epsilon.steps[-1] - history.first_step
    expected = float(epsilon.mean @ np.diff(epsilon.steps, prepend=history.first_step))
    if expected >= min(_MIN_EPSILON * taken, _ENOUGH_RANDOM_ACTIONS):
        return None
    return (
        f"Of {taken:,.0f} actions, {f'about {expected:,.0f}' if expected else 'none'} were random.",
        metric,
    )


@detector("no_exploration", "Too little exploration", metric="epsilon")
def no_exploration(history: History) -> Symptom | None:
    is_doing_well = history.solved_score is not None and not history.is_failing
    if is_doing_well or not (history.has_had_time and (evidence := _lack_of_exploration(history))):
        return None
    exploring = remedies.more_exploration(history.own_steps // 2)
    return Symptom(
        "The agent takes the action that it already rates best, which at first is an accident of its random "
        "weights. It learns nothing about the actions that it never tries, so it stays with its first habit.",
        [cite(*evidence, "episode_return")],
        remedies.fork(history, history.first_step, exploring),
        is_serious=history.is_failing and (history.progress >= 1 or not history.has_improved),
        explains=("no_reward", "one_action", "overestimation", "dead_units", "forgetting"),
    )


@detector("rate_too_high", "Too high a learning rate", metric="learning_rate", setting="optimizer.lr")
def rate_too_high(history: History) -> Symptom | None:
    rates, usual = history.curve("learning_rate"), remedies.usual_rate(history)
    limit = usual * (_TOO_HIGH_FOR_A_TABLE if history.config.network.kind == "tabular" else _TOO_HIGH)
    # The schedule may have fallen a little by the first update.
    if not rates or rates.high.max() < limit / 2 or history.config.optimizer.lr < limit or history.is_solved:
        return None
    evidence = (
        f"The learning rate was {figure(rates.high.max())}, where about {usual:g} is usual for this "
        "optimiser and kind of network."
    )
    if (errors := history.curve("td_error")).mean.max(initial=0) > history.largest_reward:
        evidence += (
            f" The mean TD error reached {figure(errors.mean.max())}, while no reward has been larger than "
            f"{figure(history.largest_reward)}."
        )
    changes = [remedies.rate(history.config.optimizer.lr, usual)]
    if history.config.optimizer.schedule == "constant":  # at a steady rate, Q never stops jittering
        changes.append(Change("let it fall as the run goes on", {"optimizer": {"schedule": "linear"}}))
    return Symptom(
        "Each update should move Q a little of the way to its target. Steps this large jump far past it, so "
        "the Q-values are mostly noise, and so is the choice between actions.",
        [cite(evidence, "learning_rate", "td_error")],
        remedies.fork(history, history.first_step, *changes),
        is_serious=history.is_failing,
        explains=("overestimation", "one_action"),
    )


@detector("constant_input", "An input that never changes")
def constant_input(history: History) -> Symptom | None:
    # An agent that never explores may simply be standing still.
    if _lack_of_exploration(history):
        return None
    for metric in ("distinct_states.observed", "distinct_states.table"):
        if len(counts := history.curve(metric)) >= _MIN_READINGS and counts.high.max() == 1:
            cause, change = _cause_of_constant_input(history, is_binning=metric.endswith("table"))
            return Symptom(
                f"The agent is given the same input at every step, so it cannot tell one state from another. "
                f"{cause}",
                [cite(f"In each of {len(counts)} samples of the replay, all inputs were the same.", metric)],
                remedies.afresh(change),
                is_serious=not history.is_solved and (history.is_failing or not history.has_improved),
                explains=(
                    "no_reward",
                    "vanishing_gradients",
                    "dead_units",
                    "overestimation",
                    "one_action",
                    "forgetting",
                ),
            )
    return None


def _cause_of_constant_input(history: History, is_binning: bool) -> tuple[str, Change]:
    observation = history.config.observation
    if is_binning:
        cause = "The states do differ, but the table's bins are so wide that all fall in one row."
        return cause, _observing(history, "use a network in place of the table", pixels=False)
    if not isinstance(observation, PixelObservation):
        cause = "The environment's observation never changes: check what its reset and step return."
        return cause, _observing(history, "learn from its picture, if it can draw one", pixels=True)
    if observation.size < _TINY_FRAME:
        cause = f"Nothing is left of the picture at {observation.size}×{observation.size} pixels."
        return cause, _observing(history, "use larger frames", pixels=True)
    cause = "The picture never changes: check what the environment draws, and what is cropped away."
    return cause, _observing(history, "learn from the environment's own observation", pixels=False)


def _observing(history: History, text: str, pixels: bool) -> Change:
    """Another input needs a network to suit, so both are taken from the `quick` preset."""
    quick = preset_values("quick", Task(history.config.env, atari=bool(history.config.atari), pixels=pixels))
    return Change(text, {section: quick[section] for section in ("observation", "network", "optimizer")})
