"""From an uploaded zip to a run."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from itertools import islice
from pathlib import PureWindowsPath
from typing import IO, TypeVar
from uuid import uuid4

from sqlalchemy.orm import Session

from qscope.config.limits import MAX_NAME_LENGTH, MAX_PARAMETERS
from qscope.config.run import RunConfig
from qscope.errors import ConflictError, InputError, TooLargeError, in_bytes, naming, refuse
from qscope.formats import archive
from qscope.formats.agent_file import is_agent_file, read_agent
from qscope.formats.uploads import RunArchive, Upload, read_sb3
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.resources import Status
from qscope.protocol.workers.commands import Policy
from qscope.protocol.workers.manifest import WEIGHTS
from qscope.protocol.workers.requests import CheckConfig, CheckSb3, CheckWeights, ConvertedModel, ConvertSb3
from qscope.service.inference.client import InferenceClient
from qscope.service.runs import lifecycle
from qscope.service.runs.ingest import plan_without_agent
from qscope.service.runs.janitor import Janitor
from qscope.service.scheduling.workers import Workers
from qscope.store import evaluations, imports, runs
from qscope.store.engine.database import Database
from qscope.store.records import log
from qscope.store.saved import blobs, checkpoints, manifests

Item = TypeVar("Item")
IsCancelled = Callable[[], Awaitable[bool]]
_ROWS_AT_ONCE = 5000
_MOST_AGENT_BYTES = 5 * MAX_PARAMETERS  # floats, and the input's statistics


async def _raise_if(is_cancelled: IsCancelled) -> None:
    if await is_cancelled():
        raise ConflictError("the import was cancelled")


async def _batches(items: Iterator[Item], is_cancelled: IsCancelled) -> AsyncIterator[list[Item]]:
    while batch := await asyncio.to_thread(lambda: list(islice(items, _ROWS_AT_ONCE))):
        await _raise_if(is_cancelled)
        yield batch


def _add_model(session: Session, model: ConvertedModel, origin: str) -> int:
    """Its `fork_step` makes these weights the point that further training goes on from."""
    run = runs.add(session, model.plan, step=model.step, fork_step=model.step)
    files = {WEIGHTS: manifests.put_file(session, model.weights)}
    manifests.add_checkpoint(session, run.id, files, step=model.step, seconds=0.0)
    status: Status = "completed" if model.step in (0, run.config.total_steps) else "stopped"
    lifecycle.set_status(session, run, status, "imported", f"Imported from {origin}.")
    for text in model.assumptions:
        log.note(session, run, "note", text)
    run.notes = "\n".join([f"Imported from {origin}.", *model.assumptions])
    evaluations.queue_final(session, run)
    checkpoints.apply_retention(session, run)
    return run.id


def _finish_archive(session: Session, run_id: int, header: archive.Header, notes: list[str]) -> None:
    """A run that was exported in training arrives paused, unless only its final score is missing."""
    run, status = imports.reveal(session, run_id, header), header.run.status
    if status in ("queued", "running"):
        status = (
            "running" if evaluations.awaits_final(session, run) else "stopped" if run.watched else "paused"
        )
    lifecycle.set_status(session, run, status, "imported", f"Imported from an archive, at step {run.step:,}.")
    for text in notes:
        log.note(session, run, "note", text, "warning")
    checkpoints.apply_retention(session, run)


class Importer:
    def __init__(
        self,
        database: Database,
        inference: InferenceClient,
        workers: Workers,
        janitor: Janitor,
        max_bytes: int,
    ) -> None:
        self._database = database
        self._inference = inference
        self._workers = workers
        self._janitor = janitor
        self._capacity = workers.for_one_run
        self._max_bytes = max_bytes
        self._conversion_lock = asyncio.Lock()

    async def import_file(
        self, file: IO[bytes], filename: str, env: str | None, is_cancelled: IsCancelled
    ) -> int:
        """Raises InputError, TooLargeError or, if cancelled, ConflictError. Then nothing is left behind."""
        if is_agent_file(file.read(16)):
            run_id = await self._add_agent(file)
        else:
            run_id = await self._import_zip(file, filename, env, is_cancelled)
        try:
            await _raise_if(is_cancelled)
        except ConflictError:  # too late to keep the run from being stored
            await self._janitor.delete_run(run_id)
            raise
        return run_id

    async def _add_agent(self, file: IO[bytes]) -> int:
        file.seek(0)
        if len(content := await asyncio.to_thread(file.read, _MOST_AGENT_BYTES + 1)) > _MOST_AGENT_BYTES:
            raise TooLargeError(f"an agent file may have at most {in_bytes(_MOST_AGENT_BYTES)}")
        with naming("file"):
            config, step = await asyncio.to_thread(read_agent, content)
        if not 0 <= step <= config.total_steps:
            raise refuse("file", "its step is not within its config's total_steps")
        plan, notes = await self._plan(config)
        await self._inference.ask(CheckWeights(Policy(plan.config, step, None, content)))
        return await self._database.write(
            _add_model, ConvertedModel(plan, step, content, notes), "an agent's weights"
        )

    async def _import_zip(
        self, file: IO[bytes], filename: str, env: str | None, is_cancelled: IsCancelled
    ) -> int:
        upload = await asyncio.to_thread(Upload, file, self._max_bytes)
        room = self._database.room_for_runs()
        if room is not None and upload.size > room:
            raise TooLargeError(f"the file unpacks to {in_bytes(upload.size)}; the disk has {in_bytes(room)}")
        if upload.has(archive.HEADER):
            return await self._restore(await asyncio.to_thread(RunArchive, upload), env, is_cancelled)
        if upload.has("data", "policy.pth"):
            return await self._convert(upload, filename, env)
        raise refuse("file", "the zip is neither a qscope export nor a Stable-Baselines3 model")

    async def _convert(self, upload: Upload, filename: str, env: str | None) -> int:
        if not env:
            raise refuse("env", "is needed, since a Stable-Baselines3 zip does not name its environment")
        description, policy = await asyncio.to_thread(read_sb3, upload)
        await self._inference.ask(CheckSb3(description, env))
        stem = "".join(filter(str.isprintable, PureWindowsPath(filename).stem)).strip() or "model"
        name = f"{stem[: MAX_NAME_LENGTH // 2]} · Stable-Baselines3"
        request = ConvertSb3(description, env, name, policy, self._capacity.cores)
        async with self._conversion_lock:
            model = await self._workers.ask_once(request)
        return await self._database.write(_add_model, model, "Stable-Baselines3")

    async def _plan(self, config: RunConfig) -> tuple[Plan, list[str]]:
        """The run's own settings, checked here. Only a device that this machine lacks is replaced."""
        request = config.model_dump()
        try:
            return await self._inference.ask(CheckConfig(request, self._capacity.cores)), []
        except InputError as error:
            if [problem.field for problem in error.problems] != ["device"]:
                raise
        plan = await self._inference.ask(CheckConfig(request | {"device": "auto"}, self._capacity.cores))
        return plan, [f"There is no {config.device} here, so further training uses {plan.config.device}."]

    async def _restore(self, source: RunArchive, env: str | None, is_cancelled: IsCancelled) -> int:
        header, write = source.header, self._database.write
        if env and env.lower() != (own := header.run.config.env).lower():
            raise refuse("env", f"the archive does not match {env:.200}: it is a run on {own}")
        run, notes = header.run, list[str]()
        if run.watched and not run.watched.has_checkpoints and run.environment:
            plan = plan_without_agent(run.config, run.environment, run.actions)
        else:
            plan, notes = await self._plan(run.config)
        for newest in header.checkpoints[-1:]:
            weights = await asyncio.to_thread(source.weights, newest)
            await self._inference.ask(CheckWeights(Policy(plan.config, newest.step, uuid4().hex, weights)))
        async with self._janitor.paused():
            run_id = await write(imports.begin, header, plan)
            for digest in header.digests():
                await _raise_if(is_cancelled)
                await write(blobs.put, await asyncio.to_thread(source.blob, digest))
            async for points in _batches(source.points(), is_cancelled):
                await write(imports.add_points, run_id, points)
            async for episodes in _batches(source.episodes(), is_cancelled):
                await write(imports.add_episodes, run_id, episodes)
            await write(_finish_archive, run_id, header, notes)
        return run_id
