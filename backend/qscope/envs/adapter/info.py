"""The numbers that an environment reports in `info`, as metrics."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from qscope.metrics import INFO_PREFIX

MOST_KEYS = 50
_NUMBERS = (int, float, np.number, np.bool_)


@lru_cache(maxsize=1024)
def _name(prefix: str, key: object) -> str:
    """A dot would make it one of a family of metrics."""
    return prefix + (re.sub(r"[^\w\- ]", "_", str(key)).strip()[:80] or "_")


def numbers_in(info: Mapping[str, Any], prefix: str = INFO_PREFIX) -> Iterator[tuple[str, float]]:
    """Flags count as 0 or 1, and a mapping inside `info` is opened too."""
    for key, value in islice(info.items(), 10 * MOST_KEYS):
        if isinstance(value, _NUMBERS):
            yield _name(prefix, key), float(value)
        elif isinstance(value, dict) and prefix == INFO_PREFIX:
            yield from numbers_in(value, f"{_name(prefix, key)}/")


class EpisodeInfo:
    """Each number's last value in an episode, which suits a success or a total, and its mean."""

    def __init__(self) -> None:
        self._tallies: dict[str, tuple[float, float, int]] = {}

    def add(self, numbers: Mapping[str, float]) -> None:
        for name, value in numbers.items():
            if name in self._tallies or len(self._tallies) < MOST_KEYS:
                _, total, count = self._tallies.get(name, (0, 0, 0))
                self._tallies[name] = value, total + value, count + 1

    def metrics(self) -> Iterator[tuple[str, float]]:
        for name, (last, total, count) in self._tallies.items():
            yield name, last
            if count > 1:
                yield f"{name}.mean", total / count
