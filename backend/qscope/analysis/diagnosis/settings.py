"""Trouble that was there from the start, in what the run was given. It shows later under other names."""

import numpy as np

from qscope.analysis.diagnosis import remedies
from qscope.analysis.diagnosis.case import Case, Sign, cite
from qscope.analysis.diagnosis.remedies import Change
from qscope.analysis.figures import figure
from qscope.schema.config import PixelObservation
from qscope.schema.presets import preset_values
from qscope.schema.task import Task

_LEAST_READINGS = 3
_TINY_FRAME = 16  # pixels a side
_LEAST_EPSILON = 0.02
_ENOUGH_RANDOM_ACTIONS = 2000
_COLD = 1e-4  # a temperature at which softmax is greedy
_TOO_HIGH_FOR_A_TABLE, _TOO_HIGH = 10, 30  # times the usual rate


def _lack_of_exploration(case: Case) -> tuple[str, str] | None:
    """The evidence, and its metric."""
    if temperature := case.curve("temperature"):
        highest = temperature.high.max()
        return (
            (f"The temperature has never been above {highest:g}.", "temperature") if highest < _COLD else None
        )
    # A fork that goes on at the end of a schedule did its exploring as its parent.
    if not (epsilon := case.curve("epsilon")) or (case.first_step and case.config.exploration.start):
        return None
    taken = epsilon.steps[-1] - case.first_step
    expected = float(epsilon.mean @ np.diff(epsilon.steps, prepend=case.first_step))
    if expected >= min(_LEAST_EPSILON * taken, _ENOUGH_RANDOM_ACTIONS):
        return None
    return (
        f"Of {taken:,.0f} actions, {f'about {expected:,.0f}' if expected else 'none'} were random.",
        "epsilon",
    )


def no_exploration(case: Case) -> Sign | None:
    is_doing_well = case.solved_score is not None and not case.is_failing
    if is_doing_well or not (case.has_had_time and (evidence := _lack_of_exploration(case))):
        return None
    exploring = remedies.more_exploration(case, (case.config.total_steps - case.first_step) // 2)
    return Sign(
        "The agent takes the action that it already rates best, which at first is an accident of its random "
        "weights. It learns nothing about the actions that it never tries, so it stays with its first habit.",
        [cite(*evidence, "episode_return")],
        remedies.fork(case, case.first_step, exploring),
        is_serious=case.is_failing and (case.progress >= 1 or not case.has_improved),
        explains=("no_reward", "one_action", "overestimation", "dead_units", "forgetting"),
    )


def rate_too_high(case: Case) -> Sign | None:
    rates, usual = case.curve("learning_rate"), remedies.usual_rate(case)
    limit = usual * (_TOO_HIGH_FOR_A_TABLE if case.config.network.kind == "tabular" else _TOO_HIGH)
    # The schedule may have fallen a little by the first update.
    if not rates or rates.high.max() < limit / 2 or case.config.optimizer.lr < limit or case.is_solved:
        return None
    evidence = (
        f"The learning rate was {figure(rates.high.max())}, where about {usual:g} is usual for this "
        "optimiser and kind of network."
    )
    if (errors := case.curve("td_error")).mean.max(initial=0) > case.largest_reward:
        evidence += (
            f" The mean TD error reached {figure(errors.mean.max())}, while no reward has been larger than "
            f"{figure(case.largest_reward)}."
        )
    changes = [remedies.rate(case.config.optimizer.lr, usual)]
    if case.config.optimizer.schedule == "constant":  # at a steady rate, Q never stops jittering
        changes.append(Change("let it fall as the run goes on", {"optimizer": {"schedule": "linear"}}))
    return Sign(
        "Each update should move Q a little of the way to its target. Steps this large jump far past it, so "
        "the Q-values are mostly noise, and so is the choice between actions.",
        [cite(evidence, "learning_rate", "td_error")],
        remedies.fork(case, case.first_step, *changes),
        is_serious=case.is_failing,
        explains=("overestimation", "one_action"),
    )


def constant_input(case: Case) -> Sign | None:
    # An agent that never explores may simply be standing still.
    if _lack_of_exploration(case):
        return None
    for metric in ("distinct_states.observed", "distinct_states.table"):
        if len(counts := case.curve(metric)) >= _LEAST_READINGS and counts.high.max() == 1:
            cause, change = _cause_of_constant_input(case, is_binning=metric.endswith("table"))
            return Sign(
                f"The agent is given the same input at every step, so it cannot tell one state from another. "
                f"{cause}",
                [cite(f"In each of {len(counts)} samples of the replay, all inputs were the same.", metric)],
                remedies.afresh(change),
                is_serious=not case.is_solved and (case.is_failing or not case.has_improved),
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


def _cause_of_constant_input(case: Case, is_binning: bool) -> tuple[str, Change]:
    observation = case.config.observation
    if is_binning:
        cause = "The states do differ, but the table's bins are so wide that all fall in one row."
        return cause, _observing(case, "use a network in place of the table", pixels=False)
    if not isinstance(observation, PixelObservation):
        cause = "The environment's observation never changes: check what its reset and step return."
        return cause, _observing(case, "learn from its picture, if it can draw one", pixels=True)
    if observation.size < _TINY_FRAME:
        cause = f"Nothing is left of the picture at {observation.size}×{observation.size} pixels."
        return cause, _observing(case, "use larger frames", pixels=True)
    cause = "The picture never changes: check what the environment draws, and what is cropped away."
    return cause, _observing(case, "learn from the environment's own observation", pixels=False)


def _observing(case: Case, text: str, pixels: bool) -> Change:
    """Another input needs a network to suit, so both are taken from the `quick` preset."""
    quick = preset_values("quick", Task(case.config.env, atari=bool(case.config.atari), pixels=pixels))
    return Change(text, {section: quick[section] for section in ("observation", "network", "optimizer")})
