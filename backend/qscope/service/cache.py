"""Results that are kept for a while, and shared by all who ask for the same thing."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")


class _Entry(NamedTuple):
    result: asyncio.Future[Any]
    made_at: float


class Cache:
    """The least recently used go first, once their weight passes a budget. Failures are not kept."""

    def __init__(self, budget: int, weigh: Callable[[Any], int] = lambda result: 1) -> None:
        self._budget, self._weigh = budget, weigh
        self._entries: OrderedDict[Hashable, _Entry] = OrderedDict()

    def put(self, key: Hashable, result: object) -> None:
        future = asyncio.get_running_loop().create_future()
        future.set_result(result)
        self._entries[key] = _Entry(future, time.monotonic())
        self._entries.move_to_end(key)
        self._tidy()

    def find(self, key: Hashable) -> Any | None:
        """What was `put` there, if it is still kept."""
        if entry := self._entries.get(key):
            self._entries.move_to_end(key)
        return entry.result.result() if entry else None

    async def get(
        self, key: Hashable, make: Callable[[], Awaitable[Result]], max_age: float = math.inf
    ) -> Result:
        entry, now = self._entries.get(key), time.monotonic()
        if entry is None or (entry.result.done() and now - entry.made_at > max_age):
            entry = self._entries[key] = _Entry(asyncio.ensure_future(make()), now)
            entry.result.add_done_callback(lambda _: self._tidy())
        self._entries.move_to_end(key)
        result: Result = await asyncio.shield(entry.result)
        return result

    def _tidy(self) -> None:
        weight = 0
        for key, (result, _) in reversed(list(self._entries.items())):
            if not result.done():
                continue
            if result.cancelled() or result.exception() or weight >= self._budget:
                del self._entries[key]
            else:
                weight += self._weigh(result.result())
