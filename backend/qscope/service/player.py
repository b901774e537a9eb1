"""The server's handle on a player process, which it starts again whenever it dies."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

from qscope.executors.interface import Worker
from qscope.schema.commands import Ask, Cancel, Policy, Question, Supply
from qscope.schema.events import (
    Answer,
    Crashed,
    Declined,
    Failure,
    Log,
    NeedBlobs,
    NeedWeights,
    Ready,
    Refusal,
)
from qscope.schema.problems import InputError
from qscope.service.tasks import logger
from qscope.service.workers import Workers
from qscope.store import blobs, manifests
from qscope.store.database import Database
from qscope.store.errors import ConflictError, UnavailableError

Result = TypeVar("Result")
Reply = Answer | Refusal | Declined | Failure | NeedWeights | NeedBlobs

_ATTEMPTS = 3  # a question may be what kills its player
_FIRST_DELAY_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 120
_DELAY_OF_A_LOST_CAUSE = 4  # reached when three in a row have died while importing


class PlayerError(Exception):
    """Answering raised, or killed the player. Most likely the environment's code is at fault."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback


class _WeightsNeededError(Exception):
    pass


class Player:
    def __init__(
        self,
        workers: Workers,
        on_event: Callable[[object], None] = lambda event: None,
        on_death: Callable[[str], None] = lambda fate: None,
    ) -> None:
        self._workers = workers
        self._on_event = on_event
        self._on_death = on_death
        self._worker: Worker | None = None
        self._tickets = itertools.count()
        self._unanswered: dict[int, tuple[Ask, asyncio.Queue[Reply | str]]] = {}
        self.start_failure: str | None = None

    def send(self, command: object) -> None:
        """Dropped while there is no process; `on_event` hears `Ready` from each new one."""
        if self._worker:
            self._worker.send(command)

    async def run(self) -> None:
        delay = _FIRST_DELAY_SECONDS
        while True:
            worker = self._worker = self._workers.spawn("player")
            for ask, _ in self._unanswered.values():
                worker.send(ask)
            while events := await worker.receive():
                for event in events:
                    self._handle(worker, event)
            self._worker = None
            for ticket in list(self._unanswered):
                self._resolve(ticket, str(worker.fate))
            if worker.ready:
                logger.warning("A player %s; starting another", worker.fate)
                self._on_death(str(worker.fate))
            elif delay >= _DELAY_OF_A_LOST_CAUSE:
                self.start_failure = self.start_failure or f"workers cannot start: the last {worker.fate}"
            delay = _FIRST_DELAY_SECONDS if worker.ready else min(delay * 4, _LONGEST_DELAY_SECONDS)
            await asyncio.sleep(delay)

    def _handle(self, worker: Worker, event: object) -> None:
        match event:
            case Answer() | Refusal() | Declined() | Failure() | NeedWeights() | NeedBlobs():
                self._resolve(event.ticket, event)
            case Crashed() if not worker.ready:
                failure = f"workers cannot start: {event.reason}"
                if failure != self.start_failure:
                    logger.error("%s\n%s", failure, event.traceback)
                self.start_failure = failure
            case Crashed():
                logger.error("A player crashed: %s\n%s", event.reason, event.traceback)
            case Log():
                logger.info("Player: %s", event.text)
            case Ready():
                self.start_failure = None
        self._on_event(event)

    def _resolve(self, ticket: int, reply: Reply | str) -> None:
        if entry := self._unanswered.get(ticket):
            entry[1].put_nowait(reply)
            if not isinstance(reply, NeedBlobs):
                del self._unanswered[ticket]

    async def _exchange(self, question: Question[Any], database: Database | None) -> Reply | str:
        """The reply, or the fate of the player that died before giving one."""
        ask = Ask(next(self._tickets), question)
        replies: asyncio.Queue[Reply | str] = asyncio.Queue()
        self._unanswered[ask.ticket] = ask, replies
        self.send(ask)
        try:
            while isinstance(reply := await replies.get(), NeedBlobs):
                assert database
                found = [(await database.read(blobs.get, digest)).data for digest in reply.digests]
                self.send(Supply(ask.ticket, found))
            return reply
        finally:
            if self._unanswered.pop(ask.ticket, None):
                self.send(Cancel(ask.ticket))

    async def ask(self, question: Question[Result], database: Database | None = None) -> Result:
        """Raises InputError for bad input, and PlayerError when answering went wrong.

        A question that reads a checkpoint's files needs the `database`.
        """
        for _ in range(_ATTEMPTS):
            if self.start_failure:
                raise UnavailableError(self.start_failure)
            match reply := await self._exchange(question, database):
                case Answer():
                    value: Result = reply.value
                    return value
                case Refusal():
                    raise InputError(*reply.problems)
                case Declined():
                    raise ConflictError(reply.reason)
                case Failure():
                    raise PlayerError(reply.reason, reply.traceback)
                case NeedWeights():
                    raise _WeightsNeededError
        raise PlayerError(f"the player process {reply}, {_ATTEMPTS} times over")

    async def ask_of_checkpoint(
        self, database: Database, checkpoint_id: int, question: Callable[[Policy], Question[Result]]
    ) -> Result:
        """Weights are read and sent only if the player does not have them already."""
        try:
            return await self.ask(question(await database.read(manifests.read_policy, checkpoint_id, False)))
        except _WeightsNeededError:
            return await self.ask(question(await database.read(manifests.read_policy, checkpoint_id, True)))
