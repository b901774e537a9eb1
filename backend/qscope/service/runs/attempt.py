"""One attempt at a run: from leaving the queue until its trainer exits, for whatever reason."""

import itertools
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from uuid import uuid4

from qscope.config.run import RunConfig
from qscope.errors import DamagedError, NotFoundError, UnavailableError
from qscope.executors.interface import Worker
from qscope.protocol.workers.commands import Halt, Train
from qscope.protocol.workers.events import (
    Checkpointed,
    Crashed,
    Ended,
    FetchBlob,
    Log,
    Printed,
    Progress,
    Started,
)
from qscope.protocol.workers.manifest import Blob, Manifest
from qscope.service.background import logger, retry_on_outage
from qscope.service.runs import intake, lifecycle
from qscope.service.scheduling.workers import Workers
from qscope.service.settings import Settings
from qscope.service.streaming.hub import Hub
from qscope.service.streaming.trainer_link import TrainerLink
from qscope.store.engine.database import Database, P, T, Work
from qscope.store.records import log
from qscope.store.saved import blobs, checkpoints, manifests
from qscope.workers.output import LineLimit


class Attempt:
    def __init__(
        self, run_id: int, database: Database, workers: Workers, hub: Hub, settings: Settings
    ) -> None:
        self._run_id = run_id
        self._database = database
        self._workers = workers
        self._hub = hub
        self._settings = settings
        self._worker: Worker | None = None
        self._halting = False
        self._line_limit = LineLimit()

    def halt(self) -> None:
        self._halting = True
        if self._worker:
            self._worker.send(Halt())

    async def run(self) -> None:
        try:
            if config := await self._write(lifecycle.begin, self._run_id):
                await self._train(config, await self._recover())
        except NotFoundError:
            pass  # the run was deleted
        except DamagedError as error:
            reason = f"{error}. Fork a checkpoint's weights to go on from there."
            await self._write(lifecycle.record_failure, self._run_id, reason)
        except Exception as error:
            logger.exception("Run %d failed in the server", self._run_id)
            await self._write(lifecycle.record_failure, self._run_id, f"the server failed: {error!r}")
        finally:
            self._hub.set_outage(self._run_id, None)

    async def _pause_on_outage(self, transact: Callable[[], Awaitable[T]]) -> T:
        """While storage is unavailable, hold the trainer still and show why, so that nothing is lost."""
        first_reason = None

        async def try_once() -> T:
            nonlocal first_reason
            try:
                return await transact()
            except UnavailableError as outage:
                if first_reason is None:
                    first_reason = str(outage)
                    logger.warning("Run %d is paused: %s", self._run_id, outage)
                self._hub.set_outage(self._run_id, str(outage))
                raise

        result = await retry_on_outage(try_once)()
        if first_reason:
            text = f"Paused for a while, and lost nothing: {first_reason}."
            await retry_on_outage(self._database.write)(log.append, self._run_id, "outage", text, "warning")
            self._hub.set_outage(self._run_id, None)
        return result

    async def _read(self, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._pause_on_outage(lambda: self._database.read(work, *args, **kwargs))

    async def _write(self, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def transact() -> Awaitable[T]:
            self._database.room_for_runs()  # raises if the disk is full
            return self._database.write(work, *args, **kwargs)

        return await self._pause_on_outage(transact)

    async def _recover(self) -> Manifest | None:
        """Take the run back to its newest undamaged checkpoint, or else to its start."""
        candidates = await self._read(checkpoints.list_starting_points, self._run_id)
        for checkpoint in candidates:
            try:
                manifest = await self._read(manifests.read_verified, checkpoint.id)
            except DamagedError as error:
                await self._write(lifecycle.record_damage, checkpoint.id, error)
                if checkpoint is candidates[-1]:
                    raise
            else:
                await self._write(lifecycle.go_back_to, self._run_id, checkpoint.id)
                return manifest
        await self._write(lifecycle.go_back_to, self._run_id, None)
        return None

    async def _train(self, config: RunConfig, start: Manifest | None) -> None:
        worker = self._worker = self._workers.take_trainer(self._run_id)
        worker.send(Train(config, start))
        if self._halting:
            worker.send(Halt())
        try:
            with self._hub.attached(self._run_id, worker) as link:
                last = await self._follow(worker, link, config)
        finally:
            worker.kill()
        match last:
            case Ended():
                await self._write(lifecycle.record_end, self._run_id, last)
            case Crashed():
                await self._write(lifecycle.record_failure, self._run_id, last.reason, last.traceback)
            case None:
                reason = str(worker.exit_reason)
                await self._write(lifecycle.record_crash, self._run_id, reason, self._settings.max_crashes)

    async def _follow(self, worker: Worker, link: TrainerLink, config: RunConfig) -> Ended | Crashed | None:
        """Handle events until the last one, or until the trainer dies without sending one."""
        forward = partial(intake.forward, self._hub, link, self._run_id, config)
        while events := await worker.receive():
            to_store = [event for event in events if not forward(event)]
            for kind, group in itertools.groupby(to_store, key=type):
                if kind is Progress:  # what piled up during the last write shares a transaction
                    await self._record(list(group))
                    continue
                for event in group:
                    if isinstance(event, Ended | Crashed):
                        return event
                    await self._handle(worker, event)
        return None

    async def _handle(self, worker: Worker, event: object) -> None:
        match event:
            case Blob() | Checkpointed():
                await self._record([event])
            case FetchBlob():  # a trainer asks for one at a time, so they cannot pile up
                worker.send(await self._read(blobs.get, event.digest))
            case Started():
                await self._write(lifecycle.record_start, self._run_id, event, worker.pid)
            case Log() | Printed():
                if lines := self._line_limit.admit([event] if isinstance(event, Log) else event.lines):
                    await self._record(lines)

    async def _record(self, events: Sequence[object]) -> None:
        await self._write(intake.record, self._run_id, events, uuid4().hex)
