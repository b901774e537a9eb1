"""One viewer's outgoing messages. Their memory is bounded, however slowly the viewer reads.

A new frame replaces one that is not yet sent. Metrics and episodes are never lost: a viewer that falls
behind the few batches kept here reads the rest from the database, from the step that it had reached.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cachetools import LRUCache

from qscope.errors import NotFoundError, UnavailableError
from qscope.metrics import METRICS
from qscope.protocol.overlays import Extra
from qscope.protocol.rest.resources import Checkpoint, Series
from qscope.protocol.stream import (
    CheckpointMessage,
    EpisodeMessage,
    MetricsMessage,
    RewindMessage,
    StatusMessage,
)
from qscope.protocol.workers.events import Frame, MetricPoint
from qscope.service.background import RETRY_SECONDS
from qscope.store.engine.database import Database
from qscope.store.events import StoredProgress
from qscope.store.records import progress

StreamView = Literal["play", "train", "episode", "none"]

CLOSE_BAD_MESSAGE = 1008
CLOSE_REVOKED = 4401
CLOSE_NOT_FOUND = 4404
CLOSE_TOO_MANY = 4429
_BATCHES_KEPT = 16
_PAGES_KEPT = 8


class StreamClosedError(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.code = code


@dataclass(frozen=True)
class StreamParams:
    run_id: int
    is_owner: bool
    view: StreamView = "play"
    after: int | None = None
    checkpoint_id: int | None = None
    fps: float | None = None
    with_progress: bool = True  # metrics, episodes and checkpoints, as well as frames and statuses
    episodes: bool = True
    seed: int | None = None
    episode: int | None = None
    speed: float | None = None
    extras: frozenset[Extra] = frozenset()

    @property
    def has_own_session(self) -> bool:
        return self.view == "episode" or (self.view == "play" and self.seed is not None)

    @property
    def may_steer(self) -> bool:
        return self.is_owner or self.has_own_session

    def allowed(self, speed: float | None) -> float | None:
        """The audience may slow down a session of its own, but not speed it up."""
        if speed is None or not self.may_steer:
            return None
        return speed if self.is_owner else min(speed, 1)

    def share_of(self, limit: int) -> int:
        """The audience gets only part of each limit, so that it can never lock the owner out."""
        return limit if self.is_owner else limit * 3 // 4


class EncodedProgress:
    """Stored progress as websocket messages, encoded at most once however many viewers want it."""

    def __init__(self, stored: StoredProgress) -> None:
        self.progress = stored

    @cached_property
    def episode_messages(self) -> tuple[str, ...]:
        messages = (EpisodeMessage(**vars(summary)) for summary in self.progress.episodes)
        return tuple(message.model_dump_json(by_alias=True) for message in messages)

    @cached_property
    def metrics_message(self) -> str:
        return self._encode(self.progress.points)

    @cached_property
    def built_in_metrics_message(self) -> str:
        return self._encode(point for point in self.progress.points if point.name in METRICS)

    def _encode(self, points: Iterable[MetricPoint]) -> str:
        rows: dict[str, list[tuple[int, float, float, float]]] = {}
        for point in points:
            rows.setdefault(point.name, []).append(point[1:5])
        series = {
            name: Series(**dict(zip(Series.model_fields, map(list, zip(*points, strict=True)), strict=True)))
            for name, points in rows.items()
        }
        return MetricsMessage(step=self.progress.step, series=series).model_dump_json()


class Backlog:
    """A run's stored progress, for viewers that are behind. They tend to lag together, so share pages."""

    def __init__(self, database: Database, run_id: int) -> None:
        self._database, self._run_id = database, run_id
        self._lock = asyncio.Lock()
        self._pages: LRUCache[int, EncodedProgress] = LRUCache(_PAGES_KEPT)

    def forget(self) -> None:
        """After a rewind. The cache is replaced, not cleared, so a read under way cannot add a stale page."""
        self._pages = LRUCache(_PAGES_KEPT)

    async def read(self, after: int) -> EncodedProgress | None:
        async with self._lock:
            pages = self._pages
            if after not in pages and (
                page := await self._database.read(progress.read_page, self._run_id, after)
            ):
                pages[after] = EncodedProgress(page)

            return pages.get(after)


def extras_of(viewers: Iterable["Viewer"]) -> frozenset[Extra]:
    return frozenset(extra for viewer in viewers for extra in viewer.extras)


class Viewer:
    def __init__(self, params: StreamParams, backlog: Backlog) -> None:
        self.params, self.extras = params, params.extras
        self._backlog = backlog
        self._wake = asyncio.Event()
        self._sent_step = 0
        self._may_be_behind = params.with_progress
        self._batches: deque[EncodedProgress] = deque(maxlen=_BATCHES_KEPT)
        self._rewind_to: int | None = None
        self._checkpoints: dict[int, Checkpoint] = {}
        self._statuses: deque[StatusMessage] = deque(maxlen=_BATCHES_KEPT)
        self._frame: bytes | None = None
        self._next_frame_time = 0.0
        self._closed: StreamClosedError | None = None
        self._retry_time = 0.0  # set while the progress that it lacks cannot be read

    def offer_frame(self, frame: Frame) -> None:
        if data := frame.detailed if self.extras else frame.data:
            self._frame = data
            self._wake.set()

    def offer_status(self, status: StatusMessage) -> None:
        if self._statuses and self._statuses[-1].status == status.status:
            self._statuses.pop()
        self._statuses.append(status)
        self._wake.set()

    def offer_batch(self, encoded: EncodedProgress) -> None:
        if self.params.with_progress:
            self._batches.append(encoded)
            self._wake.set()

    def offer_checkpoint(self, checkpoint: Checkpoint) -> None:
        if self.params.with_progress:
            self._checkpoints[checkpoint.id] = checkpoint
            self._wake.set()

    def rewind(self, step: int) -> None:
        if self.params.with_progress:
            self._rewind_to = step if self._rewind_to is None else min(step, self._rewind_to)
            self._batches.clear()
            self._checkpoints = {key: kept for key, kept in self._checkpoints.items() if kept.step <= step}
            self._wake.set()

    def close(self, code: int, reason: str) -> None:
        self._closed = StreamClosedError(code, reason)
        self._wake.set()

    async def messages(self, first: StatusMessage) -> AsyncIterator[str | bytes | tuple[str, ...]]:
        """Text, a frame, or a burst of texts. Ends only by raising StreamClosedError."""
        self._sent_step = first.step if self.params.after is None else self.params.after
        sees_all = self.params.is_owner or not first.run.watched  # a loop's own names for metrics are private
        yield first.model_dump_json()
        while self._closed is None:
            self._wake.clear()
            if self._rewind_to is not None:
                step, self._rewind_to = self._rewind_to, None
                self._sent_step = min(self._sent_step, step)
                yield RewindMessage(step=step).model_dump_json()
                self._wake.set()
                continue
            if encoded := await self._next_batch():
                metrics = encoded.metrics_message if sees_all else encoded.built_in_metrics_message
                yield (*(encoded.episode_messages if self.params.episodes else ()), metrics)
                self._sent_step = encoded.progress.step
            for message in self._checkpoints_and_statuses(caught_up=encoded is None and not self._retry_time):
                yield message
            if self._frame is not None and time.monotonic() >= self._next_frame_time:
                frame, self._frame = self._frame, None
                self._schedule_next_frame()
                yield frame
            # Sending does not give way to other tasks unless the socket is full.
            await (asyncio.sleep(0) if encoded else self._wake.wait())
        raise self._closed

    def _schedule_next_frame(self) -> None:
        if self.params.fps:
            self._next_frame_time = time.monotonic() + 0.9 / self.params.fps
            asyncio.get_running_loop().call_later(1 / self.params.fps, self._wake.set)

    def _checkpoints_and_statuses(self, caught_up: bool) -> list[str]:
        """A checkpoint, or the status that ends a run, comes after the progress that led to it."""
        if self._rewind_to is not None:
            return []
        due = [
            key for key, waiting in self._checkpoints.items() if caught_up or waiting.step <= self._sent_step
        ]
        messages = [CheckpointMessage(**dict(self._checkpoints.pop(key))).model_dump_json() for key in due]
        at_once = ("running", "paused") if self._retry_time else ("running",)
        while self._statuses and ((caught_up and not self._batches) or self._statuses[0].status in at_once):
            messages.append(self._statuses.popleft().model_dump_json())
        return messages

    async def _next_batch(self) -> EncodedProgress | None:
        while self._batches and self._batches[0].progress.step <= self._sent_step:
            self._batches.popleft()
        if self._batches and self._batches[0].progress.after == self._sent_step:
            self._may_be_behind, self._retry_time = False, 0.0  # whatever follows this batch is offered too
            return self._batches.popleft()
        if not (self._batches or self._may_be_behind) or time.monotonic() < self._retry_time:
            return None
        try:
            encoded = await self._backlog.read(self._sent_step)
        except NotFoundError as error:
            raise StreamClosedError(CLOSE_NOT_FOUND, str(error)) from None
        except UnavailableError:  # frames, and the status that tells of the outage, go on meanwhile
            self._may_be_behind, self._retry_time = True, time.monotonic() + RETRY_SECONDS / 2
            asyncio.get_running_loop().call_later(RETRY_SECONDS, self._wake.set)
            return None
        self._may_be_behind, self._retry_time = encoded is not None, 0.0
        return encoded
