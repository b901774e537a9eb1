"""Starts workers, keeps a trainer warm, and kills any that hang."""

import asyncio
from dataclasses import dataclass

from qscope.executors.interface import Executor, Role, Worker
from qscope.schema.events import Heartbeat
from qscope.service.settings import Settings
from qscope.service.tasks import Chore

TICK_SECONDS = 0.5
# A new spare's imports would compete with the first frames of the run that took the last one.
_SPARE_DELAY_SECONDS = 2
# Loading a large library holds the interpreter, and the heartbeat with it.
_IMPORT_SILENCE_SECONDS = 60


@dataclass
class Vitals:
    """Counted in the watchdog's ticks, not by a clock, so time that a laptop spent asleep is not a hang."""

    silent_seconds: float = 0
    stalled_seconds: float = 0
    reported_stall: float = 0

    def tick(self, heartbeat: Heartbeat | None) -> None:
        self.silent_seconds = 0 if heartbeat else self.silent_seconds + TICK_SECONDS
        if heartbeat:
            self.reported_stall = heartbeat.stalled_for
        self.stalled_seconds = min(self.stalled_seconds + TICK_SECONDS, self.reported_stall)

    def verdict(self, ready: bool, settings: Settings) -> str | None:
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
        self._watched: dict[Worker, Vitals] = {}
        self._spare: Worker | None = None
        self.keep_spare = Chore(self._replace_spare)

    def spawn(self, role: Role) -> Worker:
        worker = self._executor.spawn(role)
        self._watched[worker] = Vitals()
        return worker

    def take_trainer(self) -> Worker:
        spare, self._spare = self._spare, None
        self.keep_spare.request()
        return spare if spare and spare.fate is None else self.spawn("trainer")

    async def _replace_spare(self) -> None:
        if self._spare is None:
            is_first = not any(worker.ready for worker in self._watched)
            await asyncio.sleep(0 if is_first else _SPARE_DELAY_SECONDS)
            self._spare = self.spawn("trainer")

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            for worker, vitals in list(self._watched.items()):
                if worker.fate is not None:
                    del self._watched[worker]
                elif worker.is_held_up:
                    self._watched[worker] = Vitals()
                else:
                    vitals.tick(worker.take_heartbeat())
                    if verdict := vitals.verdict(worker.ready, self._settings):
                        worker.kill(verdict)
