"""Starts workers, keeps a spare trainer ready, and kills any that hang."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from qscope.errors import UnavailableError, refuse
from qscope.executors.interface import Executor, Needs, Worker
from qscope.protocol.workers.commands import Ask, Result, WorkerRequest
from qscope.protocol.workers.events import Answer, Declined, Failure, Heartbeat
from qscope.service.background import BackgroundTask
from qscope.service.scheduling import machine
from qscope.service.scheduling.queue import Capacity, Reservation
from qscope.service.settings import Settings
from qscope.workers.entry import Role

TICK_SECONDS = 0.5
# A new spare's imports would compete with the first frames of the run that took the last one.
_SPARE_DELAY_SECONDS = 2
# Loading a large library holds the interpreter, and the heartbeat with it.
_IMPORT_SILENCE_SECONDS = 60
_STUCK_SECONDS = 3  # on one step, after which a shared inference worker is holding up other tasks
_SHARE_OF_MEMORY_FOR_RUNS = 0.9  # the rest is for the server, its inference workers and the system


@dataclass
class WorkerHealth:
    """Counted in the watchdog's ticks, not by a clock, so time that a laptop spent asleep is not a hang."""

    silent_seconds: float = 0
    stalled_seconds: float = 0
    reported_stall: float = 0

    def tick(self, heartbeat: Heartbeat | None) -> None:
        self.silent_seconds = 0 if heartbeat else self.silent_seconds + TICK_SECONDS
        if heartbeat:
            self.reported_stall = heartbeat.stalled_for
        self.stalled_seconds = min(self.stalled_seconds + TICK_SECONDS, self.reported_stall)

    def reason_to_kill(self, ready: bool, settings: Settings) -> str | None:
        allowed_silence = settings.heartbeat_timeout if ready else _IMPORT_SILENCE_SECONDS
        if self.silent_seconds > allowed_silence:
            return f"did not respond for {allowed_silence:g} seconds, and was killed"
        if ready and self.stalled_seconds > settings.stall_timeout:
            return f"made no progress for {settings.stall_timeout:g} seconds, and was killed"
        return None


class Workers:
    def __init__(self, executor: Executor, settings: Settings) -> None:
        self._executor = executor
        self._settings = settings
        self._watched: dict[Worker, WorkerHealth] = {}
        self._spare: Worker | None = None
        self._keep_spare = BackgroundTask(self._replace_spare)
        memory = settings.memory or int(machine.usable_memory() * _SHARE_OF_MEMORY_FOR_RUNS)
        self.capacity = Capacity(settings.cores or machine.usable_cores(), int(memory))
        self.for_one_run = self.capacity
        # Called when a queued run may have become able to start.
        self.on_room: Callable[[], None] = lambda: None

    def spawn(self, role: Role, needs: Needs | None = None) -> Worker:
        worker = self._executor.spawn(role, needs)
        self._watched[worker] = WorkerHealth()
        return worker

    def is_stuck(self, worker: Worker) -> bool:
        health = self._watched.get(worker, WorkerHealth())
        return worker.ready and max(health.stalled_seconds, health.silent_seconds) >= _STUCK_SECONDS

    def reserve(self, reservations: Sequence[Reservation], started: Collection[int]) -> list[Reservation]:
        """Of the runs that the queue admits, those that have a machine. On one machine, they all do."""
        return list(reservations)

    def take_trainer(self, run_id: int) -> Worker:
        spare, self._spare = self._spare, None
        self._keep_spare.request()
        return spare if spare and spare.exit_reason is None else self.spawn("trainer")

    async def keep_ready(self) -> None:
        await self._keep_spare.run()

    async def ask_once(self, request: WorkerRequest[Result]) -> Result:
        """Use a throwaway inference worker, so that an uploaded file can harm no other task."""
        worker = self.spawn("inference")
        try:
            worker.send(Ask(0, request))
            while events := await worker.receive():
                for event in events:
                    match event:
                        case Answer():
                            value: Result = event.value
                            return value
                        case Declined():
                            raise event.error
                        case Failure():
                            raise refuse("file", f"could not be read: {event.reason}")
        finally:
            worker.kill()
        if not worker.ready:
            raise UnavailableError(f"workers cannot start: the last {worker.exit_reason}")
        raise refuse("file", f"could not be read: the process that tried {worker.exit_reason}")

    async def _replace_spare(self) -> None:
        if self._spare is None:
            is_first = not any(worker.ready for worker in self._watched)
            await asyncio.sleep(0 if is_first else _SPARE_DELAY_SECONDS)
            self._spare = self.spawn("trainer")

    async def close(self) -> None:
        for worker in self._watched:
            worker.kill()
        await asyncio.to_thread(self._executor.close)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            for worker, health in list(self._watched.items()):
                if worker.exit_reason is not None:
                    del self._watched[worker]
                elif worker.is_held_up:
                    self._watched[worker] = WorkerHealth()
                else:
                    health.tick(worker.take_heartbeat())
                    if reason := health.reason_to_kill(worker.ready, self._settings):
                        worker.kill(reason)
                        worker.has_hung = health.stalled_seconds > self._settings.stall_timeout
