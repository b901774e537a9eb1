"""Keeping a kind of work to a small share of a loop's time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class TimeBudget:
    def __init__(self, share: float, least_seconds: float = 0) -> None:
        self._share, self._least_seconds = share, least_seconds
        self._due, self._is_first = 0.0, True

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    @contextmanager
    def spending(self) -> Iterator[None]:
        """It counts the thread's CPU time, but not the first time, which loads libraries."""
        began, cpu_began = time.monotonic(), time.thread_time()
        try:
            yield
        finally:
            rest = 0 if self._is_first else (time.thread_time() - cpu_began) / self._share
            self._due = max(max(self._due, began) + rest, began + self._least_seconds)
            self._is_first = False
