"""Passes what happens in each run to its viewers, and what they want to its trainer."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from qscope.errors import NotFoundError, UnavailableError
from qscope.protocol.rest.resources import Run
from qscope.protocol.stream import (
    PaceRequest,
    SeekRequest,
    ShowRequest,
    StatusMessage,
    SteerRequest,
    StepRequest,
    ViewerRequest,
)
from qscope.protocol.workers.commands import Watch
from qscope.protocol.workers.events import Frame
from qscope.service.background import Tasks
from qscope.service.scheduling.workers import Workers
from qscope.service.settings import Settings
from qscope.service.streaming.runtime_status import RuntimeStatus
from qscope.service.streaming.sessions import Sessions
from qscope.service.streaming.trainer_link import SnapshotKind, Trainer, TrainerLink
from qscope.service.streaming.viewer import (
    CLOSE_BAD_MESSAGE,
    CLOSE_NOT_FOUND,
    CLOSE_REVOKED,
    CLOSE_TOO_MANY,
    Backlog,
    EncodedProgress,
    StreamClosedError,
    StreamParams,
    Viewer,
    extras_of,
)
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.events import (
    CheckpointChanged,
    HaltRequested,
    Rewound,
    RunChanged,
    RunDeleted,
    StoredProgress,
    StoreEvent,
)
from qscope.store.records import progress
from qscope.store.saved import checkpoints

_STATUS_SECONDS = 1


@dataclass
class _Channel:
    """A run that has viewers."""

    backlog: Backlog
    viewers: set[Viewer] = field(default_factory=set)
    run: Run | None = None  # as last read, so that a status can be sent during a database outage
    refreshed_at: float = 0
    refreshing: asyncio.Task[None] | None = None
    is_stale: bool = False
    pacer: Viewer | None = None  # who set the trainer's speed, which lasts until they leave


def _within_bounds(request: ViewerRequest, params: StreamParams, run: Run | None) -> ViewerRequest:
    match request:
        case StepRequest() | SteerRequest() if run and (request.action or 0) >= len(run.actions):
            raise StreamClosedError(CLOSE_BAD_MESSAGE, f"an action is a number below {len(run.actions)}")
        case PaceRequest():
            return PaceRequest(type="pace", speed=params.allowed(request.speed))
        case SeekRequest() if params.view == "play" and not params.is_owner:
            return SeekRequest(type="seek", move=0)  # seeking further would play at full speed
    return request


class Hub:
    def __init__(self, database: Database, workers: Workers, tasks: Tasks, settings: Settings) -> None:
        self._database = database
        self.runtime_status = RuntimeStatus()
        self._tasks = tasks
        self._max_viewers = settings.max_viewers
        self._channels: dict[int, _Channel] = {}
        self._trainers: dict[int, TrainerLink] = {}
        self.sessions = Sessions(database, workers, tasks, settings.max_playbacks, self.refresh)
        database.listen(self._on_store_event)

    def _viewers(self, run_id: int) -> set[Viewer]:
        return self._channels[run_id].viewers if run_id in self._channels else set()

    def _on_store_event(self, event: StoreEvent) -> None:
        match event:
            case StoredProgress() if channel := self._channels.get(event.run_id):
                encoded = EncodedProgress(event)
                for viewer in channel.viewers:
                    viewer.offer_batch(encoded)
                if time.monotonic() - channel.refreshed_at > _STATUS_SECONDS:
                    self.refresh(event.run_id)
            case HaltRequested():
                self.refresh(event.run_id)
            case RunChanged():
                self.refresh(event.run_id)
                self.sessions.reload_policy(event.run_id)
            case CheckpointChanged(checkpoint=checkpoint):
                for viewer in self._viewers(checkpoint.run_id):
                    viewer.offer_checkpoint(checkpoint)
                if checkpoint.best:
                    self.refresh(checkpoint.run_id)
                    self.sessions.reload_policy(checkpoint.run_id)
            case Rewound() if channel := self._channels.get(event.run_id):
                channel.backlog.forget()
                for viewer in channel.viewers:
                    viewer.rewind(event.step)
                self.refresh(event.run_id)
            case RunDeleted():
                for viewer in self._viewers(event.run_id):
                    viewer.close(CLOSE_NOT_FOUND, "the run was deleted")

    @asynccontextmanager
    async def join(self, params: StreamParams) -> AsyncIterator[tuple[Viewer, StatusMessage]]:
        """The viewer, and its first message. It subscribes before the first read, to miss no event."""
        limit = params.share_of(self._max_viewers)
        if sum(len(channel.viewers) for channel in self._channels.values()) >= limit:
            raise StreamClosedError(CLOSE_TOO_MANY, f"too many viewers; the limit is {limit}")
        channel = self._channels.setdefault(params.run_id, _Channel(Backlog(self._database, params.run_id)))
        viewer = Viewer(params, channel.backlog)
        channel.viewers.add(viewer)
        try:
            run = await self._database.read(runs.get, params.run_id)
            channel.run = channel.run or run
            if params.after is not None:
                await self._offer_missed(viewer, run, params.after)
            if params.view in ("play", "episode"):
                self.sessions.join(viewer)
            elif params.view == "train" and params.speed is not None:
                self._set_pace(viewer, params.speed)
                self.refresh(params.run_id)
            self._configure_trainer(params.run_id)
            yield viewer, self._status(viewer, run)
        except NotFoundError as error:
            raise StreamClosedError(CLOSE_NOT_FOUND, str(error)[:100]) from None
        finally:
            self._leave(viewer, channel)

    async def _offer_missed(self, viewer: Viewer, run: Run, after: int) -> None:
        if await self._database.read(progress.was_undone, run.id, after):
            viewer.rewind(run.step)
        missed = await self._database.read(checkpoints.list_checkpoints, run.id, checkpoints.ALL, after)
        for checkpoint in missed.items:
            viewer.offer_checkpoint(checkpoint)

    def _leave(self, viewer: Viewer, channel: _Channel) -> None:
        run_id = viewer.params.run_id
        channel.viewers.discard(viewer)
        self.sessions.leave(viewer)
        was_pacer = channel.pacer is viewer
        if was_pacer:
            self._set_pace(viewer, None)
        if not channel.viewers:
            del self._channels[run_id]
        elif was_pacer:
            self.refresh(run_id)
        self._configure_trainer(run_id)

    def handle_request(self, viewer: Viewer, request: ViewerRequest) -> None:
        params, session = viewer.params, self.sessions.session_of.get(viewer)
        speed = self._speed(viewer)
        request = _within_bounds(request, params, self._channels[params.run_id].run)
        if isinstance(request, ShowRequest):
            viewer.extras = request.extras
            if session:
                self.sessions.send_extras(session)
            self._configure_trainer(params.run_id)
        elif params.may_steer:
            if session:
                self.sessions.control(viewer, request)
            elif params.view == "train" and isinstance(request, PaceRequest | StepRequest):
                self._pace_trainer(viewer, request)
            if isinstance(request, PaceRequest) or (isinstance(request, StepRequest) and speed != 0):
                self.refresh(params.run_id)

    def _set_pace(self, viewer: Viewer, speed: float | None) -> None:
        run_id = viewer.params.run_id
        self._channels[run_id].pacer = None if speed is None else viewer
        if speed is None:
            self.runtime_status.paces.pop(run_id, None)
        else:
            self.runtime_status.paces[run_id] = speed

    def _pace_trainer(self, viewer: Viewer, request: PaceRequest | StepRequest) -> None:
        run_id = viewer.params.run_id
        self._set_pace(viewer, request.speed)
        self._configure_trainer(run_id)
        if isinstance(request, StepRequest) and run_id in self._trainers:
            self._trainers[run_id].advance()

    def is_training(self, run_id: int) -> bool:
        return run_id in self._trainers

    async def take_snapshot(self, run_id: int, kind: SnapshotKind, hurry: bool) -> Any:
        """None if the run has no trainer, is held by an outage, or its trainer ends before it answers."""
        if run_id not in self._trainers or run_id in self.runtime_status.outages:
            return None
        return await self._trainers[run_id].take_snapshot(kind, hurry)

    def dismiss_audience(self) -> None:
        for channel in self._channels.values():
            for viewer in channel.viewers:
                if not viewer.params.is_owner:
                    viewer.close(CLOSE_REVOKED, "the link was revoked")

    @contextmanager
    def attached(self, run_id: int, worker: Trainer) -> Iterator[TrainerLink]:
        link = self._trainers[run_id] = TrainerLink(worker)
        self._configure_trainer(run_id)
        try:
            yield link
        finally:
            self._trainers.pop(run_id).close()
            self.sessions.forget_live_weights(run_id)

    def offer_training_frame(self, run_id: int, frame: Frame) -> None:
        for viewer in self._viewers(run_id):
            if viewer.params.view == "train":
                viewer.offer_frame(frame)

    def set_outage(self, run_id: int, reason: str | None) -> None:
        if self.runtime_status.outages.get(run_id) != reason:
            if reason is None:
                del self.runtime_status.outages[run_id]
            else:
                self.runtime_status.outages[run_id] = reason
            self._configure_trainer(run_id)
            self.refresh(run_id)

    def _configure_trainer(self, run_id: int) -> None:
        if trainer := self._trainers.get(run_id):
            viewers = [viewer for viewer in self._viewers(run_id) if viewer.params.view == "train"]
            watch = Watch(frames=bool(viewers), weights=self.sessions.follows_training(run_id))
            speed = 0 if run_id in self.runtime_status.outages else self.runtime_status.paces.get(run_id)
            trainer.configure(watch, speed, extras_of(viewers))

    def _status(self, viewer: Viewer, run: Run) -> StatusMessage:
        run, session = self.runtime_status.annotate(run), self.sessions.session_of.get(viewer)
        speed, error = self._speed(viewer), session.error if session else None
        return StatusMessage(status=run.status, step=run.step, run=run, speed=speed, playback_error=error)

    def _speed(self, viewer: Viewer) -> float | None:
        session = self.sessions.session_of.get(viewer)
        return session.speed if session else self.runtime_status.paces.get(viewer.params.run_id)

    def refresh(self, run_id: int) -> None:
        """Send the run's viewers its status. One read runs at a time, so statuses stay in order."""
        if channel := self._channels.get(run_id):
            channel.is_stale, channel.refreshed_at = True, time.monotonic()
            if channel.refreshing is None or channel.refreshing.done():
                channel.refreshing = self._tasks.start(self._send_status(run_id, channel))

    async def _send_status(self, run_id: int, channel: _Channel) -> None:
        while channel.is_stale:
            channel.is_stale = False
            with suppress(UnavailableError, NotFoundError):
                channel.run = await self._database.read(runs.get, run_id)
            if channel.run:
                for viewer in channel.viewers:
                    viewer.offer_status(self._status(viewer, channel.run))
