"""Background work on the event loop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar, cast

from tenacity import retry, retry_if_exception_type, wait_fixed

from qscope.errors import UnavailableError

logger = logging.getLogger("qscope")
RETRY_SECONDS = 1
T = TypeVar("T")
AsyncFunction = TypeVar("AsyncFunction", bound=Callable[..., Awaitable[Any]])


def retry_on_outage(function: AsyncFunction) -> AsyncFunction:
    """Wrap it, so that it is called again until the database or the disk is back."""
    retrying = retry(retry=retry_if_exception_type(UnavailableError), wait=wait_fixed(RETRY_SECONDS))
    return cast(AsyncFunction, retrying(function))


class Tasks:
    """Holds tasks until they end, reports those that raise, and cancels the rest at shutdown."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and task.exception():
            logger.error("A background task failed", exc_info=task.exception())

    async def cancel_all(self) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)


class BackgroundTask:
    """Runs `work` on request, and retries it until it succeeds. Requests that pile up cause one more run."""

    def __init__(self, work: Callable[[], Awaitable[object]]) -> None:
        self._work = work
        self._wanted = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self.request()

    def request(self) -> None:
        self._wanted.set()

    def request_in(self, seconds: float) -> None:
        """It replaces any earlier request of this kind."""
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self.request)

    async def run(self) -> None:
        while await self._wanted.wait():
            self._wanted.clear()
            try:
                await self._work()
            except Exception as error:
                if not isinstance(error, UnavailableError):
                    logger.exception("A background task failed, and will be tried again")
                await asyncio.sleep(RETRY_SECONDS)
                self.request()
