"""The server's handle on a player, which answers questions and plays live games.

All runs share one process, which works on one task at a time. When an environment hangs or kills it, that
run's tasks move to a second, isolated process, and everyone else's begin again in a new shared one.
"""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from qscope.schema.commands import (
    Ask,
    Cancel,
    CheckConfig,
    EndPlay,
    Play,
    PlayCommand,
    Policy,
    Question,
    Supply,
)
from qscope.schema.events import (
    Answer,
    Declined,
    Failure,
    Log,
    NeedBlobs,
    NeedWeights,
    PlayFailed,
    PlayInterrupted,
    Printed,
    Refusal,
    Task,
)
from qscope.schema.problems import InputError
from qscope.service.output import LineLimit
from qscope.service.player_process import IDLE_SECONDS, Death, PlayerProcess
from qscope.service.tasks import logger
from qscope.service.workers import TICK_SECONDS, Workers
from qscope.store import blobs, checkpoints, log, manifests
from qscope.store.database import Database
from qscope.store.errors import ConflictError, NotFoundError, UnavailableError

Result = TypeVar("Result")
Reply = Answer | Refusal | Declined | Failure | NeedWeights | NeedBlobs

_ATTEMPTS = 3  # a process may also die through no fault of its task, as when memory runs out


class PlayerError(Exception):
    """Answering raised, or killed the player. Most likely the environment's code is at fault."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback


class PlayerLostError(PlayerError):
    """The task hung its process, or killed one after another."""


class _WeightsNeededError(Exception):
    pass


@dataclass
class _Pending:
    """An unanswered question, or a live game."""

    origin: Hashable  # tasks of one origin run the same code, so they are isolated together
    interrupt: Callable[[Exception | None], None]  # its process died: with None, it may begin again
    deaths: int = 0


def _origin_of(question: Question[Any], run_id: int | None) -> Hashable:
    if isinstance(question, CheckConfig):
        return repr([question.request.get(key) for key in ("env", "env_kwargs", "network")])
    return object() if run_id is None else run_id


class Player:
    def __init__(
        self, workers: Workers, database: Database, on_event: Callable[[object], None] = lambda event: None
    ) -> None:
        self._database = database
        self._on_event = on_event
        self._shared = PlayerProcess(workers, self._handle, self._survive, is_kept_warm=True)
        self._isolated = PlayerProcess(workers, self._handle, self._survive, is_kept_warm=False)
        self._suspects: set[Hashable] = set()  # the origins whose tasks go to the isolated process
        self._tickets = itertools.count()
        self._pending: dict[Task, _Pending] = {}
        self._replies: dict[int, asyncio.Queue[Reply | Exception | None]] = {}
        self._line_limits: defaultdict[int, LineLimit] = defaultdict(LineLimit)
        self._output: asyncio.Queue[tuple[int, list[Log]]] = asyncio.Queue()

    async def run(self) -> None:
        await asyncio.gather(
            self._shared.run(),
            self._shared.replace_when_stuck(),
            self._isolated.run(),
            self._end_isolation_when_unused(),
            self._store_output(),
        )

    def send(self, command: PlayCommand) -> None:
        """To a live game. `on_event` hears its frames, and `PlayFailed` or `PlayInterrupted`."""
        session = command.session

        def interrupt(error: Exception | None) -> None:
            self._on_event(PlayFailed(session, str(error)) if error else PlayInterrupted(session))

        if isinstance(command, Play):
            self._pending.setdefault(session, _Pending(command.run_id, interrupt))
        self._send(session, command)
        if isinstance(command, EndPlay):
            self._pending.pop(session, None)

    async def ask(self, question: Question[Result], run_id: int | None = None) -> Result:
        """Raises InputError for bad input, and PlayerError when answering went wrong.

        What the environment prints goes to the log of `run_id`.
        """
        match reply := await self._exchange(question, run_id):
            case Answer():
                value: Result = reply.value
                return value
            case Refusal():
                raise InputError(*reply.problems)
            case Declined():
                raise ConflictError(reply.reason)
            case Failure():
                raise PlayerError(reply.reason, reply.traceback)
        raise _WeightsNeededError

    async def ask_of_checkpoint(
        self, database: Database, checkpoint_id: int, question: Callable[[Policy], Question[Result]]
    ) -> Result:
        """Weights are read and sent only if the player does not have them already."""
        run_id = (await database.read(checkpoints.get, checkpoint_id)).run_id

        async def ask(with_weights: bool) -> Result:
            policy = await database.read(manifests.read_policy, checkpoint_id, with_weights)
            return await self.ask(question(policy), run_id)

        try:
            return await ask(with_weights=False)
        except _WeightsNeededError:
            return await ask(with_weights=True)

    async def _exchange(self, question: Question[Any], run_id: int | None) -> Reply:
        replies: asyncio.Queue[Reply | Exception | None] = asyncio.Queue()
        pending, reply = _Pending(_origin_of(question, run_id), replies.put_nowait), None
        while reply is None:
            ticket = next(
                self._tickets
            )  # a new one each time, or a late `Supply` could answer the wrong need
            self._pending[ticket], self._replies[ticket] = pending, replies
            try:
                self._send(ticket, Ask(ticket, question, run_id))
                while isinstance(reply := await replies.get(), NeedBlobs):
                    found = [(await self._database.read(blobs.get, digest)).data for digest in reply.digests]
                    self._send(ticket, Supply(ticket, found))
            finally:
                self._send(ticket, Cancel(ticket))
                self._pending.pop(ticket, None)
                del self._replies[ticket]
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _process_of(self, pending: _Pending) -> PlayerProcess:
        return self._isolated if pending.origin in self._suspects else self._shared

    def _tasks_of(self, process: PlayerProcess) -> dict[Task, _Pending]:
        return {task: each for task, each in self._pending.items() if self._process_of(each) is process}

    def _send(self, task: Task, command: object) -> None:
        """Nothing is sent for a task that is over."""
        if pending := self._pending.get(task):
            process = self._process_of(pending)
            if process.start_failure:
                self._pending.pop(task).interrupt(UnavailableError(process.start_failure))
            else:
                process.send(command)

    def _handle(self, event: object) -> None:
        if isinstance(event, Reply) and event.ticket in self._replies:
            self._replies[event.ticket].put_nowait(event)
            if not isinstance(event, NeedBlobs):
                self._pending.pop(event.ticket, None)
        elif isinstance(event, Printed):
            self._keep(event)
        self._on_event(event)

    def _keep(self, printed: Printed) -> None:
        """What belongs to no run, as in a config check, is dropped."""
        if printed.run_id is not None and (lines := self._line_limits[printed.run_id].admit(printed.lines)):
            self._output.put_nowait((printed.run_id, lines))

    def _survive(self, process: PlayerProcess, death: Death) -> None:
        """Blame the task that the process was working on; or all of them, if it was on none."""
        tasks = self._tasks_of(process)
        if death.task in tasks:
            logger.warning("A player %s. The task that it was on is set apart.", death.fate)
            self._suspects.add(tasks[death.task].origin)
        for task, pending in tasks.items():
            pending.deaths += death.was_ready and death.task in (task, None)
            error = None
            if death.has_hung and death.task == task:
                error = PlayerLostError(f"its process {death.fate}")
            elif pending.deaths >= _ATTEMPTS:
                error = PlayerLostError(f"it ended {_ATTEMPTS} processes in a row; the last {death.fate}")
            if error or task in self._replies:  # a question is asked again under a new ticket
                del self._pending[task]
            pending.interrupt(error)

    async def _end_isolation_when_unused(self) -> None:
        idle_seconds = 0.0
        while True:
            await asyncio.sleep(TICK_SECONDS)
            tasks = self._tasks_of(self._isolated)
            idle_seconds = 0 if tasks else idle_seconds + TICK_SECONDS
            if idle_seconds >= IDLE_SECONDS:
                self._suspects.clear()
                self._isolated.stop()
            elif self._isolated.stuck_task not in (None, *tasks):  # nobody waits for that one any more
                self._isolated.stop()

    async def _store_output(self) -> None:
        while True:
            run_id, lines = await self._output.get()
            with suppress(NotFoundError, UnavailableError):
                await self._database.write(log.append_lines, run_id, lines)
