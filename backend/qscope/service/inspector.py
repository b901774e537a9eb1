"""Fills the views: it finds the weights or the specimen that one is about, and has a player examine them."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar, cast

from qscope.config.run import RunConfig
from qscope.errors import ConflictError
from qscope.inspection.view import (
    InspectBatch,
    InspectPolicy,
    PolicyView,
    ReplayView,
    SnapshotCheckpoint,
    UpdateView,
    View,
)
from qscope.protocol.rest.inspection import Source
from qscope.protocol.workers.commands import Policy
from qscope.protocol.workers.events import Episode, LiveWeights
from qscope.protocol.workers.snapshots import BatchSnapshot, UpdateSnapshot
from qscope.service.cache import Cache
from qscope.service.inference.client import InferenceClient
from qscope.service.streaming.hub import Hub
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.records import episodes
from qscope.store.saved import checkpoints, manifests

Result = TypeVar("Result")

_ANSWERS_KEPT = 32
_SPECIMEN_BYTES_KEPT = 64 * 2**20
_LEAST_BYTES = 2**19  # that one counts for, so that small ones do not pile up by the thousand
_AUDIENCE_SECONDS_A_LOOK = 3


@dataclass(frozen=True)
class Subject:
    """A run as it is now, or at a checkpoint."""

    run_id: int
    checkpoint_id: int | None
    is_owner: bool


@dataclass(frozen=True)
class _Taken:
    """A copy of something in a learner. No two copies have the same label."""

    source: Source
    value: Any
    label: str

    @property
    def size(self) -> int:
        return self.value.size if isinstance(self.value, BatchSnapshot) else len(self.value.weights)


class Inspector:
    """However large the audience, it asks a trainer only every few seconds, and one question at a time."""

    def __init__(self, database: Database, inference: InferenceClient, hub: Hub) -> None:
        self._database, self._inference, self._hub = database, inference, hub
        self._answers = Cache(_ANSWERS_KEPT)
        self._taken = Cache(_SPECIMEN_BYTES_KEPT, lambda taken: _LEAST_BYTES + (taken.size if taken else 0))
        self._audience_turn = asyncio.Lock()
        self._numbers = itertools.count()

    async def answer(self, subject: Subject, view: View[Result]) -> Result:
        config = await self._config(subject)
        view.check(config)
        if isinstance(view, PolicyView):
            return await self._of_policy(subject, config, cast(PolicyView[Result], view))
        if isinstance(view, UpdateView):
            taken = await self._update(subject, config, view.number)
        else:
            assert isinstance(view, ReplayView)
            taken = await self._from_trainer(subject, "replay") or await self._from_checkpoint(
                subject, config, "replay"
            )
        request: InspectBatch[Result] = InspectBatch(view, taken.source, config, taken.value)
        return await self._cached(
            subject, taken, repr(view), partial(self._inference.ask, request, subject.run_id)
        )

    async def step_to_update(self, subject: Subject) -> int:
        """Let the trainer go on to its next update, and return that update's number."""
        await self._config(subject)
        if not (taken := await self._take(subject.run_id, "update", hurry=True)):
            raise ConflictError("This run is not training, so it has no next update.")
        return int(taken.value.number)

    async def _config(self, subject: Subject) -> RunConfig:
        return (await self._database.read(runs.get, subject.run_id)).config

    async def _take(
        self, run_id: int, at: Literal["weights", "update", "replay"], hurry: bool = False
    ) -> _Taken | None:
        value: LiveWeights | BatchSnapshot | None = await self._hub.look(run_id, at, hurry)
        if value is None:
            return None
        taken = _Taken(Source(step=value.step, checkpoint_id=None), value, f"taken:{next(self._numbers)}")
        if isinstance(value, UpdateSnapshot):  # kept, to be asked about by its number
            self._taken.put((run_id, value.number), taken)
        return taken

    async def _from_trainer(
        self, subject: Subject, at: Literal["weights", "update", "replay"]
    ) -> _Taken | None:
        """None when the subject is a checkpoint, or the run has no trainer."""
        if subject.checkpoint_id is not None:
            return None
        take = partial(self._take, subject.run_id, at)
        if subject.is_owner:
            return await take()
        return await self._taken.get((subject.run_id, at), take, _AUDIENCE_SECONDS_A_LOOK)

    async def _weights(self, subject: Subject, episode: Episode | None = None) -> _Taken:
        """A stored checkpoint is only named here, since the player may have its weights already."""
        if episode is None and (taken := await self._from_trainer(subject, "weights")):
            return taken
        near = episode.step if episode else None
        source = await self._database.read(checkpoints.choose, subject.run_id, subject.checkpoint_id, near)
        return _Taken(source, None, f"{subject.run_id}:{source.checkpoint_id}")

    async def _from_checkpoint(
        self, subject: Subject, config: RunConfig, of: Literal["update", "replay"]
    ) -> _Taken:
        source = await self._database.read(checkpoints.choose_full, subject.run_id, subject.checkpoint_id)
        label = f"{of}:{source.checkpoint_id}"

        async def collect() -> _Taken:
            assert source.checkpoint_id
            manifest = await self._database.read(manifests.read, source.checkpoint_id)
            return _Taken(
                source,
                await self._inference.ask(SnapshotCheckpoint(config, manifest, of), subject.run_id),
                label,
            )

        return await self._taken.get(label, collect)

    async def _update(self, subject: Subject, config: RunConfig, number: int | None) -> _Taken:
        stored = partial(self._from_checkpoint, subject, config, "update")
        if number is None:
            return await self._from_trainer(subject, "update") or await stored()
        taken: _Taken | None = self._taken.find((subject.run_id, number))
        if subject.checkpoint_id is not None or not (taken or self._hub.is_training(subject.run_id)):
            taken = await stored()
        if taken is None or taken.value.number != number:
            raise ConflictError(f"Update {number:,} is not kept. Open a newer one.")
        return taken

    async def _of_policy(self, subject: Subject, config: RunConfig, view: PolicyView[Result]) -> Result:
        read, index = self._database.read, view.episode_index()
        episode = None if index is None else await read(episodes.get, subject.run_id, index)
        taken = await self._weights(subject, episode)
        source, worker = taken.source, self._hub.sessions.inference if view.helps_seeking else self._inference
        recent = (
            await read(episodes.last_before, subject.run_id, source.step, view.recent_steps)
            if view.recent_steps
            else []
        )
        request = partial(InspectPolicy, view, source, episode, recent)

        async def ask() -> Result:
            if source.checkpoint_id is not None:
                return await worker.ask_of_checkpoint(self._database, source.checkpoint_id, request)
            weights = taken.value.weights if taken.value else None
            return await worker.ask(request(Policy(config, source.step, None, weights)), subject.run_id)

        return await self._cached(subject, taken, (repr(view), episode), ask)

    async def _cached(
        self, subject: Subject, taken: _Taken, key: Hashable, ask: Callable[[], Awaitable[Result]]
    ) -> Result:
        turn: AbstractAsyncContextManager[None] = nullcontext() if subject.is_owner else self._audience_turn

        async def ask_in_turn() -> Result:
            async with turn:
                return await ask()

        # The owner's answers are cached apart, or they could wait for one that is in the audience's queue.
        return await self._answers.get((subject.is_owner, taken.label, key), ask_in_turn)
