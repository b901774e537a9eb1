"""A run's history, in the terms that the tests ask about."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qscope.schema.inspection.diagnosis import Evidence, History, Remedy
from qscope.schema.resources import Series

Values = NDArray[np.float64]

_RECENT_SHARE = 0.2
_LEAST_RECENT = 3
_EARLY_SHARE = 0.05


@dataclass(frozen=True)
class Curve:
    """The finite points of a series."""

    steps: Values
    mean: Values
    low: Values
    high: Values
    broke_at: int | None  # the first step whose value was not finite

    @staticmethod
    def of(series: Series | None) -> "Curve":
        columns = (series.step, series.mean, series.min, series.max) if series else [()] * 4
        table = np.array(columns, np.float64)
        is_finite = np.isfinite(table).all(0)
        steps, mean, low, high = table[:, is_finite]
        return Curve(steps, mean, low, high, None if is_finite.all() else int(table[0, ~is_finite][0]))

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def recent(self) -> Values:
        """The means of its last fifth, and at least three where it has them."""
        count = (self.steps > self.steps[-1] - _RECENT_SHARE * np.ptp(self.steps)).sum() if self else 0
        return self.mean[-max(_LEAST_RECENT, count) :]

    def first_step(self, where: NDArray[np.bool_]) -> int:
        return int(self.steps[where.argmax()])


class Sign(NamedTuple):
    explanation: str
    evidence: list[Evidence]
    remedy: Remedy
    is_serious: bool = True
    is_last_resort: bool = False  # it would only repeat what any other finding says


def cite(text: str, *metrics: str) -> Evidence:
    return Evidence(text=text, metrics=list(metrics))


class Case:
    def __init__(self, history: History) -> None:
        self.run, self.step, self._series, self.checkpoints = history
        self.config = self.run.config
        self.first_step = self.run.parent.step if self.run.parent else 0

    def curve(self, name: str) -> Curve:
        return Curve.of(self._series.get(name))

    def by_layer(self, family: str) -> dict[str, Curve]:
        """From the input on, for layers with enough readings to judge by."""
        curves = {name: self.curve(name) for name in self._series if name.startswith(f"{family}.")}
        return {name: curve for name, curve in curves.items() if len(curve) >= _LEAST_RECENT}

    @property
    def progress(self) -> float:
        """The share of its own steps that the run has taken."""
        return (self.step - self.first_step) / max(1, self.config.total_steps - self.first_step)

    @cached_property
    def largest_reward(self) -> float:
        reward = self.curve("reward")
        return float(np.abs([reward.low, reward.high]).max(initial=0))

    @cached_property
    def largest_return(self) -> float:
        """What the largest reward at every step would be worth. At least 1, which is where weights start."""
        if not self.curve("reward"):
            return math.inf
        gamma, longest = self.config.gamma, self.curve("episode_length").high.max(initial=0)
        horizon = 1 / (1 - gamma) if gamma < 1 else max(longest, self.config.max_episode_steps or 0)
        return max(1.0, self.largest_reward * horizon)

    @cached_property
    def is_solved(self) -> bool:
        goal, scores = self.run.environment.solved_score, self.curve("eval_return")
        return goal is not None and bool(scores) and bool(np.median(scores.recent) >= goal)

    @cached_property
    def early_scores(self) -> Values:
        scores = self.curve("episode_return")
        end = self.first_step + _EARLY_SHARE * (self.step - self.first_step)
        return scores.mean[: max(_LEAST_RECENT, int((scores.steps <= end).sum()))]

    @cached_property
    def has_improved(self) -> bool:
        """Whether training games now go better than the first did, by more than chance."""
        early, recent = self.early_scores, self.curve("episode_return").recent
        if len(early) < _LEAST_RECENT:
            return False
        chance = math.sqrt(early.var() / len(early) + recent.var() / len(recent))
        return bool(recent.mean() - early.mean() > 2 * chance)


Test = Callable[[Case], Sign | None]
