"""Starts queued runs as the machine has room, and tracks those that are training."""

import asyncio
from dataclasses import dataclass

from qscope.service.background import BackgroundTask, Tasks
from qscope.service.runs.attempt import Attempt
from qscope.service.scheduling.queue import Reservation, admit, describe_node_for
from qscope.service.scheduling.workers import Workers
from qscope.service.settings import Settings
from qscope.service.streaming.hub import Hub
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.events import HaltRequested, RunChanged, RunDeleted, StoreEvent

_HALT_TIMEOUT_SECONDS = 25  # under the time after which proxies and clients commonly give up


@dataclass(frozen=True)
class _Active:
    reservation: Reservation
    attempt: Attempt
    task: asyncio.Task[None]


class Supervisor:
    def __init__(
        self, database: Database, workers: Workers, hub: Hub, tasks: Tasks, settings: Settings
    ) -> None:
        self._database = database
        self._workers = workers
        self._hub = hub
        self._runtime_status = hub.runtime_status
        self._tasks = tasks
        self._settings = settings
        self._active: dict[int, _Active] = {}
        self._is_open = False
        self._lock = asyncio.Lock()
        self.task = BackgroundTask(self.schedule)
        workers.on_room = self.task.request
        database.listen(self._on_store_event)

    def _on_store_event(self, event: StoreEvent) -> None:
        match event:
            case HaltRequested() if event.run_id in self._active:
                self._active[event.run_id].attempt.halt()
            case RunDeleted() if event.run_id in self._active:
                self._active[event.run_id].task.cancel()
            case RunChanged() | RunDeleted():
                self.task.request()

    def open(self) -> None:
        """Let runs start. Call it after recovery, which takes every `running` run for an interrupted one."""
        self._is_open = True

    async def schedule(self) -> None:
        async with self._lock:
            rows = await self._database.read(runs.in_queue_order, "queued")
            if not self._is_open:
                return
            queued = [Reservation.of(run, in_lesson) for run, in_lesson in rows if run.id not in self._active]
            taken = [active.reservation for active in self._active.values()]
            admitted, waiting = admit(queued, taken, self._workers.capacity)
            for reservation in self._workers.reserve(admitted, self._active):
                self._start(reservation)
            unplaced = [each for each in admitted if each.run_id not in self._active]
            self._show_waiting({each.run_id: describe_node_for(each) for each in unplaced} | waiting)

    def _show_waiting(self, reasons: dict[int, str]) -> None:
        before = self._runtime_status.waiting
        now = {run_id: (position, reason) for position, (run_id, reason) in enumerate(reasons.items(), 1)}
        self._runtime_status.waiting = now
        for run_id, _ in now.items() - before.items():
            self._hub.refresh(run_id)

    def _start(self, reservation: Reservation) -> None:
        def finished(_task: object) -> None:
            del self._active[reservation.run_id]
            self.task.request()

        attempt = Attempt(reservation.run_id, self._database, self._workers, self._hub, self._settings)
        task = self._tasks.start(attempt.run())
        task.add_done_callback(finished)
        self._active[reservation.run_id] = _Active(reservation, attempt, task)

    async def wait_for_halt(self, run_id: int) -> None:
        if (active := self._active.get(run_id)) and run_id not in self._runtime_status.outages:
            await asyncio.wait([active.task], timeout=_HALT_TIMEOUT_SECONDS)

    def halt_all(self) -> int:
        """Have every run save itself, to resume at the next start. Returns how many there are."""
        if self._is_open:
            self._is_open = False
            for active in self._active.values():
                active.attempt.halt()
        return len(self._active)

    async def wait_until_saved(self) -> None:
        """A run that cannot be stored is not waited for: it resumes from its last checkpoint."""
        outages = self._runtime_status.outages
        if saving := [active.task for run_id, active in self._active.items() if run_id not in outages]:
            await asyncio.wait(saving, timeout=self._settings.shutdown_timeout)
