"""Answers inspection views: finds the weights or batch that one needs, and has a worker compute it."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, cast

from async_lru import alru_cache
from cachetools import LRUCache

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
from qscope.protocol.workers.commands import Policy, Result
from qscope.protocol.workers.events import Episode, LiveWeights
from qscope.protocol.workers.snapshots import BatchSnapshot, UpdateSnapshot
from qscope.service.inference.client import InferenceClient
from qscope.service.streaming.hub import Hub
from qscope.service.streaming.trainer_link import SnapshotKind
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.records import episodes
from qscope.store.saved import checkpoints, manifests

_ANSWERS_KEPT = 32
SNAPSHOT_CACHE_BYTES = 96 * 2**20
_ENTRY_BYTES = 2**19  # added to each snapshot's size, so that small ones do not pile up by the thousand
_AUDIENCE_SNAPSHOT_SECONDS = 3


@dataclass(frozen=True)
class Subject:
    """A run as it is now, or at a checkpoint."""

    run_id: int
    checkpoint_id: int | None
    is_owner: bool


@dataclass(frozen=True)
class _Snapshot:
    """A copy of a learner's weights, or of a batch. Its label is unique, and is part of cache keys."""

    source: Source
    value: Any
    label: str


def _cached_bytes(snapshot: _Snapshot) -> int:
    """Capped, since the cache would refuse a snapshot that is larger than all of it."""
    batch: BatchSnapshot = snapshot.value
    return min(_ENTRY_BYTES + batch.size, SNAPSHOT_CACHE_BYTES)


class Inspector:
    """However large the audience, it gets a snapshot every few seconds, and one worker request at a time."""

    def __init__(self, database: Database, inference: InferenceClient, hub: Hub) -> None:
        self._database, self._inference, self._hub = database, inference, hub
        self._batches: LRUCache[Hashable, _Snapshot] = LRUCache(SNAPSHOT_CACHE_BYTES, _cached_bytes)
        self._take_for_audience = alru_cache(ttl=_AUDIENCE_SNAPSHOT_SECONDS)(self._take)
        self._audience_lock = asyncio.Lock()
        self._numbers = itertools.count()

    async def answer(self, subject: Subject, view: View[Result]) -> Result:
        config = await self._config(subject, needs_learner=not isinstance(view, PolicyView))
        view.check(config)
        if isinstance(view, PolicyView):
            key, ask = await self._policy_request(subject, config, view)
        else:
            assert isinstance(view, ReplayView | UpdateView)
            batch = await self._batch(subject, view)
            request: InspectBatch[Result] = InspectBatch(view, batch.source, config, batch.value)
            key, ask = batch.label, partial(self._inference.ask, request, subject.run_id)
        return cast(Result, await self._ask_once(subject.is_owner, (key, repr(view)), ask))

    # The owner's answers are cached apart, or the owner could wait for one that is in the audience's queue.
    @alru_cache(_ANSWERS_KEPT, key=lambda self, is_owner, key, ask: (self, is_owner, key))
    async def _ask_once(self, is_owner: bool, key: Hashable, ask: Callable[[], Awaitable[object]]) -> object:
        async with nullcontext() if is_owner else self._audience_lock:
            return await ask()

    async def step_to_update(self, subject: Subject) -> int:
        """Let the trainer go on to its next update, and return that update's number."""
        await self._config(subject)
        if not (snapshot := await self._take(subject.run_id, "update", hurry=True)):
            raise ConflictError("This run is not training, so it has no next update.")
        return int(snapshot.value.number)

    async def _config(self, subject: Subject, needs_learner: bool = True) -> RunConfig:
        run = await self._database.read(runs.get, subject.run_id)
        if run.watched and needs_learner:
            raise ConflictError(
                "This view needs the replay and the optimiser, which a watched loop keeps to itself."
            )
        if run.watched and not run.watched.has_checkpoints:
            raise ConflictError(checkpoints.NO_CHECKPOINTS)
        return run.config

    async def _take(self, run_id: int, kind: SnapshotKind, hurry: bool = False) -> _Snapshot | None:
        value: LiveWeights | BatchSnapshot | None = await self._hub.take_snapshot(run_id, kind, hurry)
        if value is None:
            return None
        snapshot = _Snapshot(
            Source(step=value.step, checkpoint_id=None), value, f"live:{next(self._numbers)}"
        )
        if isinstance(value, UpdateSnapshot):  # later requests name it by its number
            self._batches[run_id, value.number] = snapshot
        return snapshot

    async def _from_trainer(self, subject: Subject, kind: SnapshotKind) -> _Snapshot | None:
        """None when the subject is a checkpoint, or the run has no trainer."""
        if subject.checkpoint_id is not None:
            return None
        if subject.is_owner:
            return await self._take(subject.run_id, kind)
        return await self._take_for_audience(subject.run_id, kind)

    async def _from_checkpoint(self, subject: Subject, kind: Literal["update", "replay"]) -> _Snapshot:
        source = await self._database.read(checkpoints.choose_full, subject.run_id, subject.checkpoint_id)
        label = f"{kind}:{source.checkpoint_id}"
        return self._batches.get(label) or await self._restore(label, subject, source, kind)

    # This only lets simultaneous requests share the work. `_batches` keeps the result, within its size.
    @alru_cache(ttl=0, key=lambda self, label, *_: (self, label))
    async def _restore(
        self, label: str, subject: Subject, source: Source, kind: Literal["update", "replay"]
    ) -> _Snapshot:
        assert source.checkpoint_id
        manifest = await self._database.read(manifests.read, source.checkpoint_id)
        request = SnapshotCheckpoint(await self._config(subject), manifest, kind)
        self._batches[label] = _Snapshot(source, await self._inference.ask(request, subject.run_id), label)
        return self._batches[label]

    async def _batch(self, subject: Subject, view: View[Any]) -> _Snapshot:
        kind: Literal["update", "replay"] = "update" if isinstance(view, UpdateView) else "replay"
        if not isinstance(view, UpdateView) or view.number is None:
            return await self._from_trainer(subject, kind) or await self._from_checkpoint(subject, kind)
        snapshot = self._batches.get((subject.run_id, view.number))
        if subject.checkpoint_id is not None or not (snapshot or self._hub.is_training(subject.run_id)):
            snapshot = await self._from_checkpoint(subject, kind)
        if snapshot is None or snapshot.value.number != view.number:
            raise ConflictError(f"Update {view.number:,} is not kept. Open a newer one.")
        return snapshot

    async def _weights(self, subject: Subject, episode: Episode | None) -> _Snapshot:
        """A stored checkpoint is only named here, since the worker may have its weights already."""
        if episode is None and (snapshot := await self._from_trainer(subject, "weights")):
            return snapshot
        near = episode.step if episode else None
        source = await self._database.read(checkpoints.choose, subject.run_id, subject.checkpoint_id, near)
        return _Snapshot(source, None, f"{subject.run_id}:{source.checkpoint_id}")

    async def _policy_request(
        self, subject: Subject, config: RunConfig, view: PolicyView[Any]
    ) -> tuple[Hashable, Callable[[], Awaitable[object]]]:
        """What the answer depends on besides the view, and a function that asks a worker for it."""
        read, index, run_id = self._database.read, view.episode_index(), subject.run_id
        episode = None if index is None else await read(episodes.get, run_id, index)
        snapshot = await self._weights(subject, episode)
        source, steps = snapshot.source, view.recent_steps
        recent = await read(episodes.last_before, run_id, source.step, steps) if steps else []
        request = partial(InspectPolicy, view, source, episode, recent)
        worker = self._hub.sessions.inference if view.helps_seeking else self._inference

        async def ask() -> object:
            if source.checkpoint_id is not None:
                return await worker.ask_of_checkpoint(source.checkpoint_id, request)
            weights = snapshot.value.weights if snapshot.value else None
            return await worker.ask(request(Policy(config, source.step, None, weights)), run_id)

        return (snapshot.label, episode), ask
