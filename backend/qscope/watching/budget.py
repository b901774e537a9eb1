"""Keeping a kind of work to a small share of a loop's time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT = 0.03  # seconds


class TimeBudget:
    def __init__(self, share: float, least_seconds: float = 0) -> None:
        self._share, self._least_seconds = share, least_seconds
        self.due, self._is_first = 0.0, True  # by `time.monotonic`

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    @contextmanager
    def spending(self) -> Iterator[None]:
        """The first time does not count, as it loads libraries."""
        began, cpu_began = time.monotonic(), time.thread_time()
        try:
            yield
        finally:
            # Waiting for a GPU or for a core counts too, but one stall must not stop the work for long.
            spent = max(time.thread_time() - cpu_began, min(time.monotonic() - began, _LONGEST_WAIT))
            rest = 0 if self._is_first else spent / self._share
            self.due = max(max(self.due, began) + rest, began + self._least_seconds)
            self._is_first = False
