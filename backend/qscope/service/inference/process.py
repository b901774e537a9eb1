"""One inference worker at a time: started when it is needed, and again whenever it dies."""

import asyncio
from collections import deque
from collections.abc import Callable

from qscope.executors.interface import Worker
from qscope.protocol.workers.events import Crashed, Printed, Ready, TaskId
from qscope.service.background import logger
from qscope.service.scheduling.workers import TICK_SECONDS, Workers

IDLE_SECONDS = 60  # after which an unused extra process is ended

_FIRST_DELAY_SECONDS = 0.25
_LONGEST_DELAY_SECONDS = 120
_START_FAILURE_DELAY = 4  # the back-off once three in a row have died while importing
_LAST_LINES = 20


class InferenceProcess:
    def __init__(
        self,
        workers: Workers,
        on_event: Callable[[object], None],
        on_exit: Callable[["InferenceProcess", Worker], None],
        *,
        is_kept_warm: bool,
    ) -> None:
        self._workers = workers
        self._on_event = on_event
        self._on_exit = on_exit
        self._is_kept_warm = is_kept_warm
        self._worker: Worker | None = None
        self._successor: Worker | None = None
        self._unsent: list[object] = []
        self._has_work = asyncio.Event()
        self.start_failure: str | None = None

    @property
    def stuck_task(self) -> TaskId | None:
        return self._worker.task if self._worker and self._workers.is_stuck(self._worker) else None

    def send(self, command: object) -> None:
        if self._worker:
            self._worker.send(command)
        else:
            self._unsent.append(command)
            self._has_work.set()

    def stop(self) -> None:
        if self._worker and self._worker.ready:
            self._worker.kill()

    async def run(self) -> None:
        delay = _FIRST_DELAY_SECONDS
        while self._is_kept_warm or self.start_failure or await self._has_work.wait():
            self._has_work.clear()
            worker = self._worker = self._successor or self._workers.spawn("inference")
            self._successor = None
            while self._unsent:
                worker.send(self._unsent.pop(0))
            last_lines = await self._follow(worker)
            self._worker = None
            if not worker.ready and not self.start_failure and delay >= _START_FAILURE_DELAY:
                self._fail_to_start(f"the last {worker.exit_reason}", last_lines)
            self._on_exit(self, worker)
            delay = _FIRST_DELAY_SECONDS if worker.ready else min(delay * 4, _LONGEST_DELAY_SECONDS)
            await asyncio.sleep(delay)

    async def _follow(self, worker: Worker) -> str:
        """Pass on its events until it ends. Returns the last lines that it printed."""
        printed: deque[str] = deque(maxlen=_LAST_LINES)
        while events := await worker.receive():
            for event in events:
                match event:
                    case Crashed() if not worker.ready:
                        self._fail_to_start(event.reason, event.traceback)
                    case Crashed():
                        logger.error("An inference worker crashed: %s\n%s", event.reason, event.traceback)
                    case Ready():
                        self.start_failure = None
                    case Printed():
                        printed.extend(line.text for line in event.lines)
                self._on_event(event)
        return "\n".join(printed)

    def _fail_to_start(self, cause: str, details: str) -> None:
        before, self.start_failure = self.start_failure, f"workers cannot start: {cause}"
        if self.start_failure != before:
            logger.error("%s\n%s", self.start_failure, details)

    async def replace_when_stuck(self) -> None:
        """A stuck process is killed only once its successor is ready, which allows for a busy machine."""
        idle_seconds = 0.0
        while True:
            await asyncio.sleep(TICK_SECONDS)
            if self._worker and self.stuck_task is not None:
                idle_seconds, self._successor = 0, self._successor or self._workers.spawn("inference")
                if self._successor.ready:
                    self._worker.kill("held up other work, and was killed")
            elif (idle_seconds := idle_seconds + TICK_SECONDS) >= IDLE_SECONDS and self._successor:
                self._successor.kill()
                self._successor = None
