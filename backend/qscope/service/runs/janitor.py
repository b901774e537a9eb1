"""Removes what deleted runs and dropped checkpoints leave behind."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from qscope.service.background import BackgroundTask
from qscope.store import deletion, experiments
from qscope.store.engine.database import Database
from qscope.store.events import BlobsReleased, StoreEvent


class Janitor:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = asyncio.Lock()
        self.task = BackgroundTask(self._sweep)
        database.listen(self._on_store_event)

    def _on_store_event(self, event: StoreEvent) -> None:
        if isinstance(event, BlobsReleased):
            self.task.request()

    async def _sweep(self) -> None:
        async with self._lock:
            while await self._database.write(deletion.purge_some):
                pass

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """No sweep runs while an import builds its hidden run. If the import fails, its rows go at once."""
        try:
            async with self._lock:
                yield
        except Exception:
            self.task.request()
            await self._free_space()
            raise

    async def _free_space(self) -> None:
        await self._sweep()
        await self._database.shrink()

    async def delete_run(self, run_id: int) -> None:
        """Returns once its space is free. If that is cut short, the next sweep finishes it."""
        await self._database.write(deletion.mark, run_id)
        await self._free_space()

    async def delete_experiment(self, experiment_id: int) -> None:
        await self._database.write(experiments.mark_deleted, experiment_id)
        await self._free_space()
