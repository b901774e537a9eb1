"""Waiting for the server's work."""

import logging
import time
from collections.abc import Callable

from qscope.client.errors import NoServerError
from qscope.protocol.rest.resources import Run

PENDING = ("queued", "running")
_POLL_SECONDS = 0.2
_LONGEST_POLL_SECONDS = 2
_OUTAGE_SECONDS = 300  # enough for its machine to restart

log = logging.getLogger(__name__)


def is_at_rest(run: Run) -> bool:
    """A run that is paused with an error is waiting out a storage fault, and goes on by itself."""
    return run.status not in PENDING and not (run.status == "paused" and run.error)


def wait_until(is_done: Callable[[], bool], what: str, timeout: float | None = None) -> None:
    """Runs resume when a lost server is started again, so the wait outlasts a short outage."""
    began, lost_at = time.monotonic(), None
    while True:
        asked_at = time.monotonic()
        try:
            if is_done():
                return
            lost_at = None
        except NoServerError as error:
            if lost_at is None:
                lost_at = time.monotonic()
                log.warning("Waiting up to %d minutes, as %s", _OUTAGE_SECONDS // 60, error)
            elif time.monotonic() - lost_at > _OUTAGE_SECONDS:
                raise
        if timeout is not None and time.monotonic() - began > timeout:
            raise TimeoutError(f"{what} had not finished after {timeout:g} seconds")
        # A large experiment is slow to fetch, and polling it should not take a core from its runs.
        time.sleep(min(max(_POLL_SECONDS, 10 * (time.monotonic() - asked_at)), _LONGEST_POLL_SECONDS))
