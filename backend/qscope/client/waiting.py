"""Waiting for the server's work."""

import time
from collections.abc import Callable

from qscope.schema.resources import Run

PENDING = ("queued", "running")
_POLL_SECONDS = 0.2


def is_at_rest(run: Run) -> bool:
    """A run that is paused with an error is waiting out a storage fault, and goes on by itself."""
    return run.status not in PENDING and not (run.status == "paused" and run.error)


def wait_until(is_done: Callable[[], bool], what: str, timeout: float | None = None) -> None:
    began = time.monotonic()
    while not is_done():
        if timeout is not None and time.monotonic() - began > timeout:
            raise TimeoutError(f"{what} had not finished after {timeout:g} seconds")
        time.sleep(_POLL_SECONDS)
