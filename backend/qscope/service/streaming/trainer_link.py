"""What viewers and inspectors want of one trainer, and what it answers."""

import asyncio
import itertools
from typing import Any, Literal

from qscope.errors import ConflictError
from qscope.executors.interface import Worker
from qscope.protocol.overlays import Extra
from qscope.protocol.workers.commands import Advance, Pace, ShowExtras, TakeSnapshot, Watch
from qscope.protocol.workers.events import Answer, Declined

SnapshotKind = Literal["weights", "update", "replay"]

_PATIENCE_SECONDS = 25


class TrainerLink:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._told: tuple[object, ...] = (
            Watch(frames=False, weights=False),
            Pace(None),
            ShowExtras(frozenset()),
        )
        self._request_ids = itertools.count()
        self._looks: dict[int, asyncio.Future[Answer | Declined | None]] = {}

    def steer(self, watch: Watch, speed: float | None, extras: frozenset[Extra]) -> None:
        """Only what has changed is sent."""
        before, self._told = self._told, (watch, Pace(speed), ShowExtras(extras))
        for command in self._told:
            if command not in before:
                self._worker.send(command)

    def advance(self) -> None:
        self._worker.send(Advance())

    async def take_snapshot(self, kind: SnapshotKind, hurry: bool) -> Any:
        """The copy that the trainer hands out; None if it ends first."""
        request_id = next(self._request_ids)
        self._looks[request_id] = asyncio.get_running_loop().create_future()
        self._worker.send(TakeSnapshot(request_id, kind, hurry))
        try:
            reply = await asyncio.wait_for(self._looks[request_id], _PATIENCE_SECONDS)
        except TimeoutError:
            cause = f"The trainer has not got there in {_PATIENCE_SECONDS} s. Ask again."
            raise ConflictError(cause) from None
        finally:
            del self._looks[request_id]
        if isinstance(reply, Declined):
            raise ConflictError(reply.reason)
        return reply and reply.value

    def hear(self, reply: Answer | Declined) -> None:
        if (look := self._looks.get(reply.request_id)) and not look.done():
            look.set_result(reply)

    def close(self) -> None:
        for look in self._looks.values():
            if not look.done():
                look.set_result(None)
