"""The metrics of a watched loop: those that it logs, and those that are measured for it."""

import math
import time
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from torch import Tensor

from qscope.errors import naming, refuse
from qscope.metrics import INFO_PREFIX, METRICS, check_metric_name, is_built_in
from qscope.protocol.workers.events import MetricPoint
from qscope.watching.outbox import Outbox

MOST_NAMES = 200
_MOST_VALUES = 1000  # of one metric, before they are summarised
# Charts and diagnoses rely on what these mean, so a user's value of the same name is kept apart.
_MEASURED = {
    *("episode_return", "episode_length", "reward", "steps_per_second"),
    *("eval_return", "predicted_q", "actual_return"),
}


def _is_reserved(name: str) -> bool:
    return name in _MEASURED or name.startswith(INFO_PREFIX) or (is_built_in(name) and name not in METRICS)


def _numbers(name: str, value: Any) -> Sequence[float]:
    if type(value) is float:
        return (value,)
    if isinstance(value, Tensor):
        return (float(value.item()),) if value.numel() == 1 else [*map(float, value.flatten().tolist())]
    if isinstance(value, Real):
        return (float(value),)
    # NumPy cannot read tensors that have a gradient, or are on a GPU.
    if isinstance(value, list | tuple | deque):
        return [number for each in value for number in _numbers(name, each)]
    if (array := np.asarray(value)).dtype.kind not in "buif":
        raise refuse(name, f"should be a number, an array or a tensor, not {type(value).__name__}")
    return array.astype(float).ravel().tolist()  # type: ignore[no-any-return]


class MetricWindow:
    """Each metric's sum, extremes and count since the window was last closed."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        # The loop appends to these so often that it has no time for a lock.
        self._values: dict[str, list[float]] = defaultdict(list)
        self.rewards = self._values["reward"]
        self.scores, self.lengths = self._values["episode_return"], self._values["episode_length"]
        self.logged: dict[str, str] = {}  # the metric for each name that the user has logged
        self._summaries: dict[str, tuple[float, float, float, int]] = {}
        self._opened_at, self._opened_step = time.monotonic(), 0
        self._is_full = False

    def log(self, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if value is not None:
                numbers = _numbers(name, value)
                if metric := self.logged.get(name) or self._admit(name):
                    self.add(metric, numbers)

    def _admit(self, name: str) -> str | None:
        with naming(repr(name)[:80]):
            check_metric_name(name)
        if len(self.logged) < MOST_NAMES:
            return self.logged.setdefault(name, f"logged/{name}"[:200] if _is_reserved(name) else name)
        if not self._is_full:
            self._is_full = True
            self._outbox.warn(
                f"A run keeps {MOST_NAMES} logged metrics, so {name!r} and any later ones are left out."
            )
        return None

    def add(self, name: str, samples: Sequence[float]) -> None:
        (values := self._values[name]).extend(samples)
        if len(values) > _MOST_VALUES:
            self._summarize()

    def _summarize(self) -> None:
        with self._outbox.lock:
            for name, values in list(self._values.items()):
                if taken := values[:]:
                    del values[: len(taken)]
                    total, low, high, count = self._summaries.get(name) or (0.0, math.inf, -math.inf, 0)
                    low, high = min(low, *taken), max(high, *taken)
                    self._summaries[name] = total + sum(taken), low, high, count + len(taken)

    def close(self, is_idle: bool = False) -> None:
        with self._outbox.lock:
            now, step = time.monotonic(), self._outbox.step
            if step > self._opened_step and not is_idle:
                self.add("steps_per_second", [(step - self._opened_step) / max(now - self._opened_at, 1e-9)])
            self._summarize()
            summaries, self._summaries = self._summaries, {}
            self._opened_at, self._opened_step = now, step
            self._outbox.add_points([_point(name, step, *summary) for name, summary in summaries.items()])


def _point(name: str, step: int, total: float, low: float, high: float, count: int) -> MetricPoint:
    if math.isnan(total):  # min and max pass over a NaN
        return MetricPoint(name, step, total, total, total, count)
    return MetricPoint(name, step, min(high, max(low, total / count)), low, high, count)
