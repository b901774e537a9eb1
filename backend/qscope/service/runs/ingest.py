"""The server's side of watched loops: takes their events, holds their commands, and notices their loss."""

import asyncio
import itertools
from contextlib import ExitStack, suppress
from typing import Any

from qscope.config.merging import merge
from qscope.config.resolving import check_plain_data, resolve
from qscope.config.run import RunConfig
from qscope.errors import (
    ConflictError,
    InputError,
    NotFoundError,
    TooManyError,
    UnavailableError,
    naming,
    refuse,
)
from qscope.formats.archive import check_episode
from qscope.formats.blobs import check_blob
from qscope.protocol import ingest
from qscope.protocol.ingest import Commands, EventBatch, NewWatchedRun
from qscope.protocol.rest.plan import Environment, Plan
from qscope.protocol.workers.commands import Advance, Pace, Policy, ShowExtras, TakeSnapshot, Watch
from qscope.protocol.workers.events import Answer, Episode
from qscope.protocol.workers.requests import CheckConfig, CheckEpisode, CheckWeights
from qscope.service.background import Tasks, retry_on_outage
from qscope.service.inference.client import InferenceClient, InferenceError
from qscope.service.runs import intake, lifecycle, watched
from qscope.service.streaming.hub import Hub
from qscope.store import runs
from qscope.store.engine.database import Database

_COMPARED_EPISODE = 1  # not the first, whose start is a guess if it came before `watch`
# A fork takes these where the loop's own are not known. Its exploration has already fallen to its end.
_ASSUMED = {
    "preset": "plain",
    "total_steps": 50_000,
    "learning_starts": 1000,
    "exploration": {"steps": 0},
    "evaluation": {"epsilon": 0.0},
}


def plan_without_agent(config: RunConfig, environment: Environment, actions: list[str]) -> Plan:
    """For a run whose environment and network this server never makes."""
    costs = dict.fromkeys(("parameters", "memory_bytes", "gpu_memory_bytes", "disk_bytes"), 0)
    return Plan.model_validate({"config": config, "environment": environment, "actions": actions, **costs})


class _Loop:
    """Stands where a trainer's worker would, and keeps the commands until the loop asks for them."""

    def __init__(self, hub: Hub, run_id: int, key: str, config: RunConfig) -> None:
        self.key, self.config, self.commands = key, config, Commands()
        self.episode_count = itertools.count()
        self.changed = asyncio.Event()
        self.attachment = ExitStack()
        self.link = self.attachment.enter_context(hub.attached(run_id, self))

    def send(self, command: object) -> None:
        changes: dict[str, Any] = {}
        match command:
            case Watch() | ShowExtras() | Pace():
                changes = vars(command)
            case Advance():
                changes = {"steps": self.commands.steps + 1}
            case TakeSnapshot():
                return self.link.resolve(Answer(command.request_id, None))  # a checkpoint stands in
        self.commands = self.commands.model_copy(update=changes | {"version": self.commands.version + 1})
        return self.changed.set()


class Ingest:
    def __init__(
        self, database: Database, inference: InferenceClient, hub: Hub, tasks: Tasks, timeout: float
    ) -> None:
        self._tasks = tasks
        self._database, self._inference, self._hub, self._timeout = database, inference, hub, timeout
        self._loops: dict[int, _Loop] = {}
        self._silent_seconds: dict[int, int] = {}  # counted in ticks, so a suspended machine is no silence
        self._batches: dict[int, int] = {}  # since the last tick
        self._is_stopping = False

    async def create(self, new: NewWatchedRun) -> int:
        if len(self._silent_seconds) >= ingest.MAX_LIVE_RUNS:
            raise TooManyError(f"at most {ingest.MAX_LIVE_RUNS} loops can be watched at once")
        self._database.room_for_runs()  # raises if the disk is full
        check_plain_data({"settings": new.settings, "agent": new.agent})
        request = merge(_ASSUMED, new.settings, {"env": new.environment.id, "name": new.name})
        config = resolve(RunConfig(env="").model_dump(), merge(request, {"evaluation": {"episodes": 0}}))
        plan, lacks = plan_without_agent(config, new.environment, new.actions), new.watched.lacks
        if new.weights:
            try:
                plan, lacks = await self._plan(merge(request, new.agent), new.weights, len(new.actions)), None
            except (InputError, InferenceError) as error:
                cause = error.problems[0].cause if isinstance(error, InputError) else str(error)
                cause = cause.partition("; did you mean")[0].removesuffix(".")  # nothing was mistyped
                lacks = f"the server cannot make this environment: {cause:.500}"
        lacks = lacks if new.weights else lacks or "no weights were sent"
        has_replays = new.watched.has_replays and lacks is None
        described = new.watched.model_copy(
            update={"lacks": lacks, "has_checkpoints": lacks is None, "has_replays": has_replays}
        )
        run_id = await self._database.write(watched.create, new, plan, described)
        self._attach(run_id, new.key, plan.config)
        return run_id

    async def _plan(self, request: dict[str, Any], weights: bytes, actions: int) -> Plan:
        plan = await self._inference.ask(CheckConfig(request, cores=1))
        if len(plan.actions) != actions:
            raise refuse("env", f"here it has {len(plan.actions)} actions, and not {actions}")
        await self._inference.ask(CheckWeights(Policy(plan.config, 0, None, weights)))
        return plan

    def _attach(self, run_id: int, key: str, config: RunConfig) -> None:
        if run_id not in self._loops:
            self._loops[run_id] = _Loop(self._hub, run_id, key, config)
        self._silent_seconds[run_id] = 0

    def _detach(self, run_id: int) -> None:
        self._silent_seconds.pop(run_id, None)
        if loop := self._loops.pop(run_id, None):
            loop.attachment.close()
            loop.changed.set()

    def admit(self, run_id: int) -> None:
        """Call it before a batch is read."""
        self._batches[run_id] = self._batches.get(run_id, 0) + 1
        if self._batches[run_id] > ingest.MAX_BATCHES_PER_SECOND:
            raise TooManyError(f"a run takes at most {ingest.MAX_BATCHES_PER_SECOND} batches a second")

    async def receive(self, run_id: int, batch: EventBatch) -> None:
        loop = self._loops.get(run_id)
        if is_known := loop is not None and loop.key == batch.key:
            self._silent_seconds[run_id] = 0  # also while storage is out of order
        if not is_known or batch.progress or batch.checkpoint or batch.log or batch.end:
            await asyncio.to_thread(_check_contents, batch)
            self._database.room_for_runs()
            goes_on = await self._database.write(watched.record, run_id, batch)
            for episode in batch.progress.episodes if batch.progress else ():
                if loop and episode.moves and next(loop.episode_count) == _COMPARED_EPISODE:
                    self._tasks.start(self._compare(run_id, loop.config, episode))
            if not goes_on:
                return self._detach(run_id)
            if run_id not in self._loops:
                self._attach(run_id, batch.key, (await self._database.read(runs.get, run_id)).config)
        if loop := self._loops.get(run_id):
            for event in (batch.frame, batch.weights):
                intake.forward(self._hub, loop.link, run_id, loop.config, event)
        return None

    async def _compare(self, run_id: int, config: RunConfig, episode: Episode) -> None:
        """A script may have altered its environment, or registered another under the same id."""
        with suppress(InputError, InferenceError, NotFoundError, UnavailableError):
            if not await self._inference.ask(CheckEpisode(config, episode), run_id):
                await self._database.write(watched.record_difference, run_id)

    def stop_commands(self) -> None:
        """Answer the requests that wait, which would hold up the server's exit."""
        self._is_stopping = True
        for loop in self._loops.values():
            loop.changed.set()

    async def wait_for_commands(self, run_id: int, after: int | None) -> Commands:
        if self._is_stopping:
            raise UnavailableError("the server is stopping")
        if not (loop := self._loops.get(run_id)):
            raise ConflictError(f"no loop is reporting to run {run_id}")
        if loop.commands.version == after:
            loop.changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(loop.changed.wait(), ingest.POLL_SECONDS)
        return loop.commands

    async def run(self) -> None:
        """Loops outlive a server, so at start-up each has the usual time in which to report again."""
        read, write = retry_on_outage(self._database.read), retry_on_outage(self._database.write)
        for run_id in await read(watched.list_open):
            self._silent_seconds.setdefault(run_id, 0)
        while True:
            await asyncio.sleep(1)
            self._batches.clear()
            self._silent_seconds = {run_id: seconds + 1 for run_id, seconds in self._silent_seconds.items()}
            for run_id in list(self._silent_seconds):
                if self._silent_seconds.get(run_id, 0) > self._timeout:
                    self._detach(run_id)
                    with suppress(NotFoundError):
                        await write(lifecycle.record_failure, run_id, watched.LOST)


def _check_contents(batch: EventBatch) -> None:
    with naming("blobs"):
        for blob in batch.blobs:
            check_blob(blob)
    with naming("progress.episodes"):
        for episode in batch.progress.episodes if batch.progress else ():
            check_episode(episode)
