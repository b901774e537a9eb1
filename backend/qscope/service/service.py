"""The service's parts, put together, started and stopped."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from typing import IO, get_args

import psutil

from qscope.errors import ConflictError, InputError, NotFoundError, UnavailableError
from qscope.executors.interface import ClusterExecutor, Executor
from qscope.protocol.rest.resources import Experiment, Purpose, Run, System
from qscope.protocol.workers.requests import BuildFirstWeights, ExplainUnusableGpu, ExportOnnx, ListGpus
from qscope.service.background import BackgroundTask, Tasks, logger, retry_on_outage
from qscope.service.inference.catalogue import Catalogue
from qscope.service.inference.client import InferenceClient, InferenceError
from qscope.service.inspector import Inspector
from qscope.service.runs import controls, experiment_controls, lifecycle
from qscope.service.runs.evaluator import Evaluator
from qscope.service.runs.importer import Importer
from qscope.service.runs.ingest import Ingest
from qscope.service.runs.janitor import Janitor
from qscope.service.runs.launcher import Launcher
from qscope.service.runs.supervisor import Supervisor
from qscope.service.scheduling import machine
from qscope.service.scheduling.cluster import ClusterWorkers
from qscope.service.scheduling.workers import Workers
from qscope.service.search.searcher import Searcher
from qscope.service.settings import Settings
from qscope.service.streaming.hub import Hub
from qscope.store import experiments, runs
from qscope.store.engine.database import Database, P, T, Work
from qscope.store.models import HaltStatus
from qscope.store.saved import checkpoints, manifests

_DEMO = {"env": "CartPole-v1", "preset": "quick"}

VERSION = version("qscope")


class Service:
    def __init__(self, settings: Settings, database: Database, executor: Executor) -> None:
        self.settings = settings
        self._tasks = Tasks()
        self._workers = (
            ClusterWorkers(executor, settings)
            if isinstance(executor, ClusterExecutor)
            else Workers(executor, settings)
        )
        self._capacity = self._workers.for_one_run
        self._gpu_problem: str | None = None
        self.database = database

        self.inference = InferenceClient(self._workers, database)
        self.catalogue = Catalogue(self.inference)
        self.launcher = Launcher(database, self.inference, self._capacity)
        self.searcher = Searcher(database, self.launcher, self._workers.capacity)
        self.hub = Hub(database, self._workers, self._tasks, settings)
        self.runtime_status = self.hub.runtime_status
        self.inspector = Inspector(database, self.inference, self.hub)
        self.ingest = Ingest(database, self.inference, self.hub, self._tasks, settings.heartbeat_timeout)
        self.janitor = Janitor(database)
        self.importer = Importer(database, self.inference, self._workers, self.janitor, settings.max_import)
        # However many people ask, one of each runs at a time, to leave database readers free.
        self._comparing, self._exporting, self._converting = asyncio.Lock(), asyncio.Lock(), asyncio.Lock()
        self.supervisor = Supervisor(database, self._workers, self.hub, self._tasks, settings)
        self._evaluators = [
            Evaluator(database, self.inference, self._tasks, purpose) for purpose in get_args(Purpose)
        ]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On the way out, runs save themselves, and no worker is left behind."""
        for work in (
            self._workers.watch(),
            self.inference.run(),
            self._resume_stored_work(),
            self.ingest.run(),
            BackgroundTask(self._find_gpus).run(),
        ):
            self._tasks.start(work)
        if self.settings.temporary != "idle":
            self._tasks.start(self.hub.sessions.inference.run())
            self._tasks.start(self._workers.keep_ready())
        try:
            yield
        finally:
            if count := self.supervisor.halt_all():
                logger.info("Saving %d running run%s. Ctrl-C again exits at once.", count, "s" * (count > 1))
            await self.supervisor.wait_until_saved()
            await self._tasks.cancel_all()
            await self._workers.close()

    async def _resume_stored_work(self) -> None:
        # In the background, as pages must be served on a full disk, or nobody could delete anything.
        await retry_on_outage(self.database.write)(lifecycle.recover_interrupted)
        if self.settings.temporary != "idle":
            self.supervisor.open()
            self._tasks.start(self.searcher.task.run())
        evaluating = (evaluator.task for evaluator in self._evaluators)
        for task in (self.supervisor.task, self.janitor.task, *evaluating):
            self._tasks.start(task.run())
        if self.settings.demo and not await retry_on_outage(self.database.read)(runs.count_by_status):
            await retry_on_outage(self.launcher.create_run)(_DEMO)

    async def _find_gpus(self) -> None:
        self._capacity.gpus = await self.inference.ask(ListGpus())
        self.supervisor.task.request()
        if not self._capacity.gpus:
            self._gpu_problem = await self.inference.ask(ExplainUnusableGpu())
        if self._gpu_problem and self.settings.temporary != "idle":
            logger.warning("Runs will use the CPU. %s", self._gpu_problem)

    async def get_run(self, run_id: int) -> Run:
        return self.runtime_status.annotate(await self.database.read(runs.get, run_id))

    async def get_run_once_scheduled(self, run_id: int) -> Run:
        """For a run that has just joined the queue: it has started by now, or says what it waits for."""
        await self.supervisor.schedule()
        return await self.get_run(run_id)

    async def halt(self, run_id: int, status: HaltStatus) -> Run:
        if status == "stopped":
            await self._save_untrained(run_id)
        await self.database.write(controls.halt, run_id, status)
        await self.supervisor.wait_for_halt(run_id)
        return await self.get_run(run_id)

    async def _save_untrained(self, run_id: int) -> None:
        """A stopped run ends on a checkpoint, even one that never left the queue."""
        if config := await self.database.read(checkpoints.config_if_unsaved, run_id):
            # Broken code must not prevent a stop.
            with suppress(InputError, InferenceError, UnavailableError):
                weights = await self.inference.ask(BuildFirstWeights(config))
                await self.database.write(checkpoints.record_untrained, run_id, weights)

    async def get_experiment(self, experiment_id: int) -> Experiment:
        experiment = await self.database.read(experiments.get, experiment_id)
        annotated = [self.runtime_status.annotate(run) for run in experiment.runs]
        return experiment.model_copy(update={"runs": annotated})

    async def get_experiment_once_scheduled(self, experiment_id: int) -> Experiment:
        await self.supervisor.schedule()
        return await self.get_experiment(experiment_id)

    async def halt_experiment(self, experiment_id: int, status: HaltStatus) -> Experiment:
        halting, paused = await self.database.write(experiment_controls.halt, experiment_id, status)
        for run_id in paused if status == "stopped" else ():
            with suppress(ConflictError, NotFoundError):  # someone else has dealt with it meanwhile
                await self.halt(run_id, status)
        await asyncio.gather(*map(self.supervisor.wait_for_halt, halting))
        return await self.get_experiment(experiment_id)

    async def compare(self, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        async with self._comparing:
            return await self.database.read(work, *args, **kwargs)

    async def export(self, write: Work[[int, IO[bytes]], None], run_id: int) -> IO[bytes]:
        """A temporary file, so that a slow download holds no transaction open."""
        try:
            file = tempfile.TemporaryFile(dir=self.settings.data_dir)  # noqa: SIM115
            async with self._exporting:
                await self.database.read(write, run_id, file)
            file.flush()
        except OSError as error:
            cause = f"the export cannot be written in the data dir: {error.strerror}"
            raise UnavailableError(cause) from error
        return file

    async def export_onnx(self, checkpoint_id: int) -> bytes:
        async with self._converting:
            policy = await self.database.read(manifests.read_policy, checkpoint_id)
            return await self._workers.ask_once(ExportOnnx(policy))

    async def describe_system(self, read_only: bool) -> System:
        counts = await self.database.read(runs.count_by_status)
        return System(
            version=VERSION,
            read_only=read_only,
            cores=self._workers.capacity.cores,
            cpu_percent=psutil.cpu_percent(),
            memory_bytes=await asyncio.to_thread(machine.usable_memory),
            memory_used_bytes=await asyncio.to_thread(machine.used_memory),
            disk_free_bytes=self.database.backend.free_bytes(),
            gpus=[await asyncio.to_thread(machine.gpu_use, gpu) for gpu in self._capacity.gpus],
            gpu_problem=self._gpu_problem,
            running=counts.get("running", 0),
            queued=counts.get("queued", 0),
        )
