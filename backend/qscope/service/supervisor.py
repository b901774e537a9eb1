"""Starts queued runs as the machine has room, and keeps hold of those that are training."""

import asyncio
from dataclasses import dataclass

from qscope.service.board import Board
from qscope.service.hub import Hub
from qscope.service.queue import Claim, admit, describe_node_for
from qscope.service.settings import Settings
from qscope.service.stretch import Stretch
from qscope.service.tasks import Chore, Tasks
from qscope.service.workers import Workers
from qscope.store import experiments, runs
from qscope.store.database import Database
from qscope.store.news import HaltRequested, News, RunChanged, RunDeleted

_HALT_PATIENCE_SECONDS = 25  # under the time after which proxies and clients commonly give up


@dataclass(frozen=True)
class _Active:
    claim: Claim
    stretch: Stretch
    task: asyncio.Task[None]


class Supervisor:
    def __init__(
        self,
        database: Database,
        workers: Workers,
        hub: Hub,
        board: Board,
        tasks: Tasks,
        settings: Settings,
    ) -> None:
        self._database = database
        self._workers = workers
        self._hub = hub
        self._board = board
        self._tasks = tasks
        self._settings = settings
        self._active: dict[int, _Active] = {}
        self._is_open = False
        self._one_at_a_time = asyncio.Lock()
        self.chore = Chore(self.schedule)
        workers.on_room = self.chore.request
        database.listen(self._hear)

    def _hear(self, news: News) -> None:
        match news:
            case HaltRequested() if news.run_id in self._active:
                self._active[news.run_id].stretch.halt()
            case RunDeleted() if news.run_id in self._active:
                self._active[news.run_id].task.cancel()
            case RunChanged() | RunDeleted():
                self.chore.request()

    def open(self) -> None:
        """Nothing starts before this, so that no live run is taken for one that an earlier server left."""
        self._is_open = True

    async def schedule(self) -> None:
        async with self._one_at_a_time:
            rows = await self._database.read(runs.in_queue_order, "queued")
            of_lessons = await self._database.read(experiments.ids_of_lessons) if rows else ()
            if not self._is_open:
                return
            queued = [Claim.of(row, of_lessons) for row in rows if row.id not in self._active]
            admitted, waiting = admit(
                queued, (active.claim for active in self._active.values()), self._workers.capacity
            )
            for claim in self._workers.reserve(admitted, self._active):
                self._start(claim)
            unplaced = (claim for claim in admitted if claim.run_id not in self._active)
            waiting = {claim.run_id: describe_node_for(claim) for claim in unplaced} | waiting
            before = self._board.waiting
            self._board.waiting = {key: (place, why) for place, (key, why) in enumerate(waiting.items(), 1)}
            for run_id, place in self._board.waiting.items():
                if before.get(run_id) != place:
                    self._hub.refresh(run_id)

    def _start(self, claim: Claim) -> None:
        def finished(_task: object) -> None:
            del self._active[claim.run_id]
            self.chore.request()

        stretch = Stretch(claim.run_id, self._database, self._workers, self._hub, self._settings)
        task = self._tasks.start(stretch.run())
        task.add_done_callback(finished)
        self._active[claim.run_id] = _Active(claim, stretch, task)

    async def wait_for_halt(self, run_id: int) -> None:
        if (active := self._active.get(run_id)) and run_id not in self._board.outages:
            await asyncio.wait([active.task], timeout=_HALT_PATIENCE_SECONDS)

    def halt_all(self) -> int:
        """Have every run save itself, to resume at the next start. Returns how many there are."""
        if self._is_open:
            self._is_open = False
            for active in self._active.values():
                active.stretch.halt()
        return len(self._active)

    async def wait_until_saved(self) -> None:
        """A run that cannot be stored is not waited for: it resumes from its last checkpoint."""
        if saving := [active.task for key, active in self._active.items() if key not in self._board.outages]:
            await asyncio.wait(saving, timeout=self._settings.shutdown_timeout)
