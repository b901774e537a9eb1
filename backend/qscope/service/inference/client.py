"""The server's client of an inference worker, which answers requests and runs play sessions.

All runs share one process, which works on one task at a time. When an environment hangs or kills it, that
run's tasks move to a second, isolated process, and all other tasks start again in a new shared one.
"""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from qscope.errors import NotFoundError, UnavailableError, WeightsNeededError
from qscope.executors.interface import Worker
from qscope.protocol.workers.commands import (
    Ask,
    Cancel,
    EndPlay,
    Play,
    PlayCommand,
    Policy,
    Result,
    Supply,
    WorkerRequest,
)
from qscope.protocol.workers.events import (
    Answer,
    Declined,
    Failure,
    Log,
    NeedBlobs,
    PlayFailed,
    PlayInterrupted,
    Printed,
    TaskId,
)
from qscope.protocol.workers.requests import CheckConfig
from qscope.service.background import logger
from qscope.service.inference.process import IDLE_SECONDS, InferenceProcess
from qscope.service.scheduling.workers import TICK_SECONDS, Workers
from qscope.store.engine.database import Database
from qscope.store.records import log
from qscope.store.saved import blobs, checkpoints, manifests
from qscope.workers.output import LineLimit

Reply = Answer | Declined | Failure | NeedBlobs

_ATTEMPTS = 3  # a process may also die through no fault of its task, as when memory runs out


class InferenceError(Exception):
    """The request raised, or killed the worker. Most likely the environment's code is at fault."""

    def __init__(self, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.traceback = traceback


class WorkerLostError(InferenceError):
    """The task hung its process, or killed one after another."""


@dataclass
class _Pending:
    """An unanswered request, or a play session."""

    origin: Hashable  # tasks of one origin run the same code, so they are isolated together
    interrupt: Callable[[Exception | None], None]  # called when its process dies; None means "try again"
    exits: int = 0


def _origin_of(request: WorkerRequest[Any], run_id: int | None) -> Hashable:
    if isinstance(request, CheckConfig):
        return repr([request.request.get(key) for key in ("env", "env_kwargs", "network")])
    return object() if run_id is None else run_id


class InferenceClient:
    def __init__(
        self, workers: Workers, database: Database, on_event: Callable[[object], None] = lambda event: None
    ) -> None:
        self._database = database
        self._on_event = on_event
        self._shared = InferenceProcess(workers, self._handle, self._recover_tasks, is_kept_warm=True)
        self._isolated = InferenceProcess(workers, self._handle, self._recover_tasks, is_kept_warm=False)
        self._isolated_origins: set[Hashable] = set()  # the origins whose tasks go to the isolated process
        self._request_ids = itertools.count()
        self._pending: dict[TaskId, _Pending] = {}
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
        """To a play session. `on_event` gets its frames, and `PlayFailed` or `PlayInterrupted`."""
        session = command.session

        def interrupt(error: Exception | None) -> None:
            self._on_event(PlayFailed(session, str(error)) if error else PlayInterrupted(session))

        if isinstance(command, Play):
            self._pending.setdefault(session, _Pending(command.run_id, interrupt))
        self._send(session, command)
        if isinstance(command, EndPlay):
            self._pending.pop(session, None)

    async def ask(self, request: WorkerRequest[Result], run_id: int | None = None) -> Result:
        """Raises InputError for bad input, and InferenceError when the worker fails.

        What the environment prints goes to the log of `run_id`.
        """
        replies: asyncio.Queue[Reply | Exception | None] = asyncio.Queue()
        pending = _Pending(_origin_of(request, run_id), replies.put_nowait)
        while True:  # until a process lives to reply
            request_id = next(self._request_ids)  # never reused, or a late `Supply` could go to the retry
            self._pending[request_id], self._replies[request_id] = pending, replies
            try:
                self._send(request_id, Ask(request_id, request, run_id))
                while isinstance(reply := await replies.get(), NeedBlobs):
                    found = [(await self._database.read(blobs.get, digest)).data for digest in reply.digests]
                    self._send(request_id, Supply(request_id, found))
            finally:
                self._send(request_id, Cancel(request_id))
                self._pending.pop(request_id, None)
                del self._replies[request_id]
            match reply:
                case Answer():
                    return cast(Result, reply.value)
                case Declined():
                    raise reply.error
                case Failure():
                    raise InferenceError(reply.reason, reply.traceback)
                case Exception():
                    raise reply

    async def ask_of_checkpoint(
        self, checkpoint_id: int, request: Callable[[Policy], WorkerRequest[Result]]
    ) -> Result:
        """Weights are read and sent only if the worker does not have them already."""
        run_id = (await self._database.read(checkpoints.get, checkpoint_id)).run_id

        async def ask(with_weights: bool) -> Result:
            policy = await self._database.read(manifests.read_policy, checkpoint_id, with_weights)
            return await self.ask(request(policy), run_id)

        try:
            return await ask(with_weights=False)
        except WeightsNeededError:
            return await ask(with_weights=True)

    def _process_of(self, pending: _Pending) -> InferenceProcess:
        return self._isolated if pending.origin in self._isolated_origins else self._shared

    def _tasks_of(self, process: InferenceProcess) -> dict[TaskId, _Pending]:
        return {task: each for task, each in self._pending.items() if self._process_of(each) is process}

    def _send(self, task: TaskId, command: object) -> None:
        """Nothing is sent for a task that is over."""
        if pending := self._pending.get(task):
            process = self._process_of(pending)
            if process.start_failure:
                self._pending.pop(task).interrupt(UnavailableError(process.start_failure))
            else:
                process.send(command)

    def _handle(self, event: object) -> None:
        if isinstance(event, Reply) and event.request_id in self._replies:
            self._replies[event.request_id].put_nowait(event)
            if not isinstance(event, NeedBlobs):
                self._pending.pop(event.request_id, None)
        elif isinstance(event, Printed):
            self._keep(event)
        self._on_event(event)

    def _keep(self, printed: Printed) -> None:
        """Output that belongs to no run, such as a config check's, is dropped."""
        if printed.run_id is not None and (lines := self._line_limits[printed.run_id].admit(printed.lines)):
            self._output.put_nowait((printed.run_id, lines))

    def _recover_tasks(self, process: InferenceProcess, lost: Worker) -> None:
        """Blame the task that the process was working on; or all of them, if it was on none."""
        tasks, current, reason = self._tasks_of(process), lost.task, lost.exit_reason
        if current in tasks:
            logger.warning("An inference worker %s. Its current task is now isolated.", reason)
            self._isolated_origins.add(tasks[current].origin)
        for task, pending in tasks.items():
            pending.exits += lost.ready and current in (task, None)
            error = None
            if lost.has_hung and current == task:
                error = WorkerLostError(f"its process {reason}")
            elif pending.exits >= _ATTEMPTS:
                error = WorkerLostError(f"it ended {_ATTEMPTS} processes in a row; the last {reason}")
            if error or task in self._replies:  # a request is sent again under a new id
                del self._pending[task]
            pending.interrupt(error)

    async def _end_isolation_when_unused(self) -> None:
        idle_seconds = 0.0
        while True:
            await asyncio.sleep(TICK_SECONDS)
            tasks = self._tasks_of(self._isolated)
            idle_seconds = 0 if tasks else idle_seconds + TICK_SECONDS
            if idle_seconds >= IDLE_SECONDS:
                self._isolated_origins.clear()
                self._isolated.stop()
            elif self._isolated.stuck_task not in (None, *tasks):  # it is stuck on a task that was cancelled
                self._isolated.stop()

    async def _store_output(self) -> None:
        while True:
            run_id, lines = await self._output.get()
            with suppress(NotFoundError, UnavailableError):
                await self._database.write(log.append_lines, run_id, lines)
