"""A run's history, with the measures that the detectors share."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qscope.protocol.rest.diagnosis import Evidence, FindingKind, Remedy, RunRecords
from qscope.protocol.rest.resources import Series

Values = NDArray[np.float64]

_RECENT_SHARE = 0.2
_MIN_RECENT = 3
_EARLY_SHARE = 0.05
_TOO_EARLY = 0.2  # of a run: it is still exploring, and most healthy ones look lost
_LONG_ENOUGH = 50_000  # steps, however long the run
_FAR_BELOW = 0.5  # of the solved score's size


@dataclass(frozen=True)
class MetricCurve:
    """The finite points of a series."""

    steps: Values
    mean: Values
    low: Values
    high: Values
    broke_at: int | None  # the first step whose value was not finite

    @staticmethod
    def of(series: Series | None) -> "MetricCurve":
        columns = (series.step, series.mean, series.min, series.max) if series else [()] * 4
        table = np.array(columns, np.float64)
        is_finite = np.isfinite(table).all(0)
        steps, mean, low, high = table[:, is_finite]
        return MetricCurve(steps, mean, low, high, None if is_finite.all() else int(table[0, ~is_finite][0]))

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def recent(self) -> Values:
        """The means of its last fifth, and at least three where it has them."""
        count = (self.steps > self.steps[-1] - _RECENT_SHARE * np.ptp(self.steps)).sum() if self else 0
        return self.mean[-max(_MIN_RECENT, count) :]

    @property
    def level(self) -> float:
        """The median of its recent points, which one outlier does not move."""
        return float(np.median(self.recent))

    def first_step(self, where: NDArray[np.bool_]) -> int:
        return int(self.steps[where.argmax()])


class Symptom(NamedTuple):
    explanation: str
    evidence: list[Evidence]
    remedy: Remedy
    is_serious: bool = True
    is_last_resort: bool = False  # it would only repeat what any other finding says
    explains: tuple[FindingKind, ...] = ()  # findings that follow from this one, and would name a wrong cause


def cite(text: str, *metrics: str) -> Evidence:
    return Evidence(text=text, metrics=list(metrics))


class History:
    def __init__(self, records: RunRecords) -> None:
        self.run, self.step, self._series, self.checkpoints = records
        self.config = self.run.config
        self.first_step = self.run.parent.step if self.run.parent else 0
        self.own_steps = self.config.total_steps - self.first_step  # without those of a fork's parent
        self.steps_taken = self.step - self.first_step

    def curve(self, name: str) -> MetricCurve:
        return MetricCurve.of(self._series.get(name))

    def by_layer(self, family: str) -> dict[str, MetricCurve]:
        """From the input on, for layers with enough readings to judge by."""
        curves = {name: self.curve(name) for name in self._series if name.startswith(f"{family}.")}
        return {name: curve for name, curve in curves.items() if len(curve) >= _MIN_RECENT}

    @property
    def progress(self) -> float:
        """The share of its own steps that the run has taken."""
        return self.steps_taken / max(1, self.own_steps)

    @property
    def is_early(self) -> bool:
        return self.progress < _TOO_EARLY

    @property
    def has_had_time(self) -> bool:
        """To come across a reward, or to show that it will not."""
        return not self.is_early or self.steps_taken >= _LONG_ENOUGH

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
    def solved_score(self) -> float | None:
        """None also where a shortened time limit puts it out of reach."""
        goal, steps = self.run.environment.solved_score, self.config.max_episode_steps
        scores, lengths = self.curve("episode_return"), self.curve("episode_length")
        is_paid_by_step = bool(scores) and np.array_equal(scores.high, lengths.high)
        return None if goal is not None and is_paid_by_step and steps and steps < goal else goal

    @property
    def score_metric(self) -> str:
        return "eval_return" if self.curve("eval_return") else "episode_return"

    @cached_property
    def score(self) -> float | None:
        """How well it plays: its final score, or else its recent evaluations or training episodes."""
        if self.step == self.run.step and self.run.final_score is not None:
            return self.run.final_score
        if not (scores := self.curve(self.score_metric)):
            return None
        return scores.level if self.score_metric == "eval_return" else float(scores.recent.mean())

    @property
    def is_solved(self) -> bool:
        return self.solved_score is not None and self.score is not None and self.score >= self.solved_score

    @property
    def is_far_below(self) -> bool:
        goal = self.solved_score
        return (
            goal is not None and self.score is not None and goal - self.score > _FAR_BELOW * (abs(goal) or 1)
        )

    @property
    def is_failing(self) -> bool:
        """Far below its solved score or, where there is none, stuck or no better than it was untrained."""
        if self.solved_score is not None:
            return self.is_far_below
        lengths = self.curve("episode_length")
        if lengths and lengths.recent.min() == self.config.max_episode_steps and (self.score or 0) < 0:
            return True
        if len(evaluated := self.curve("eval_return")) > _MIN_RECENT:
            return bool(evaluated.level <= evaluated.mean[0])
        return self.first_step == 0 and not self.has_improved

    @cached_property
    def early_scores(self) -> Values:
        scores = self.curve("episode_return")
        end = self.first_step + _EARLY_SHARE * self.steps_taken
        return scores.mean[: max(_MIN_RECENT, int((scores.steps <= end).sum()))]

    @cached_property
    def has_improved(self) -> bool:
        """Whether training episodes now go better than the first did, by more than chance."""
        early, recent = self.early_scores, self.curve("episode_return").recent
        if len(early) < _MIN_RECENT:
            return False
        standard_error = math.sqrt(early.var() / len(early) + recent.var() / len(recent))
        return bool(recent.mean() - early.mean() > 2 * standard_error)


class Detector(NamedTuple):
    kind: FindingKind
    title: str
    metric: str
    setting: str
    detect: Callable[[History], Symptom | None]

    def applies_to(self, history: History) -> bool:
        if not (watched := history.run.watched):
            return True
        curve = history.curve(self.metric)
        return bool(curve or curve.broke_at) and self.setting in ("", *watched.known)


def detector(kind: FindingKind, title: str, metric: str = "", setting: str = "") -> Callable[..., Detector]:
    """A watched loop is checked only if it has reported `metric`, and any `setting` is known of it."""
    return partial(Detector, kind, title, metric, setting)
