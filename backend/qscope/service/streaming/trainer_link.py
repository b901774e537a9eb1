"""Sends one trainer what its viewers and the inspector ask for, and collects its replies."""

import asyncio
import itertools
from typing import Any, Literal, Protocol

from qscope.errors import ConflictError
from qscope.protocol.overlays import Extra
from qscope.protocol.workers.commands import Advance, Pace, ShowExtras, TakeSnapshot, Watch
from qscope.protocol.workers.events import Answer, Declined

SnapshotKind = Literal["weights", "update", "replay"]

_TIMEOUT_SECONDS = 25
_INITIAL_STATE = (Watch(frames=False, weights=False), Pace(None), ShowExtras(frozenset()))


class Trainer(Protocol):
    """A worker, or a user's own loop."""

    def send(self, command: object) -> None: ...


class TrainerLink:
    def __init__(self, worker: Trainer) -> None:
        self._worker = worker
        self._last_sent: tuple[object, ...] = _INITIAL_STATE
        self._request_ids = itertools.count()
        self._pending: dict[int, asyncio.Future[Answer | Declined | None]] = {}

    def configure(self, watch: Watch, speed: float | None, extras: frozenset[Extra]) -> None:
        """Only what has changed is sent."""
        before, self._last_sent = self._last_sent, (watch, Pace(speed), ShowExtras(extras))
        for command in self._last_sent:
            if command not in before:
                self._worker.send(command)

    def advance(self) -> None:
        self._worker.send(Advance())

    async def take_snapshot(self, kind: SnapshotKind, hurry: bool) -> Any:
        """The trainer's snapshot, or None if the trainer ends first."""
        request_id = next(self._request_ids)
        self._pending[request_id] = asyncio.get_running_loop().create_future()
        self._worker.send(TakeSnapshot(request_id, kind, hurry))
        try:
            reply = await asyncio.wait_for(self._pending[request_id], _TIMEOUT_SECONDS)
        except TimeoutError:
            cause = f"The trainer has not got there in {_TIMEOUT_SECONDS} s. Ask again."
            raise ConflictError(cause) from None
        finally:
            del self._pending[request_id]
        if isinstance(reply, Declined):
            raise reply.error
        return reply and reply.value

    def resolve(self, reply: Answer | Declined) -> None:
        if (future := self._pending.get(reply.request_id)) and not future.done():
            future.set_result(reply)

    def close(self) -> None:
        for future in self._pending.values():
            if not future.done():
                future.set_result(None)
