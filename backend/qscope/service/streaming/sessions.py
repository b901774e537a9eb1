"""Play sessions: a policy acting live. Viewers of the same policy share one, which ends with the last."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from qscope.config.run import RunConfig
from qscope.errors import ConflictError, NotFoundError
from qscope.protocol.overlays import Extra
from qscope.protocol.stream import PaceRequest, ShowRequest, SteerRequest, StepRequest, ViewerRequest
from qscope.protocol.workers.commands import Control, EndPlay, Play, Policy
from qscope.protocol.workers.events import Episode, Frame, LiveWeights, PlayFailed, PlayInterrupted
from qscope.service.background import Tasks, retry_on_outage
from qscope.service.inference.client import InferenceClient
from qscope.service.scheduling.workers import Workers
from qscope.service.streaming.viewer import (
    CLOSE_NOT_FOUND,
    CLOSE_TOO_MANY,
    StreamClosedError,
    StreamParams,
    Viewer,
    extras_of,
)
from qscope.store.engine.database import Database
from qscope.store.records import episodes
from qscope.store.saved import checkpoints

_MAX_EARLY_REQUESTS = 64


@dataclass(eq=False)
class PlaySession:
    id: str
    params: StreamParams  # of the viewer who opened it
    is_shared: bool
    speed: float | None
    episode: Episode | None = None
    extras: frozenset[Extra] = frozenset()
    # Requests that arrived before its weights were loaded.
    early: deque[ViewerRequest] = field(default_factory=lambda: deque(maxlen=_MAX_EARLY_REQUESTS))
    viewers: set[Viewer] = field(default_factory=set)
    policy: Policy | None = None
    loading: asyncio.Task[None] | None = None
    frame: Frame | None = None
    error: str | None = None

    @property
    def run_id(self) -> int:
        return self.params.run_id

    @property
    def has_owner(self) -> bool:
        return any(viewer.params.is_owner for viewer in self.viewers)

    @property
    def plays_newest(self) -> bool:
        return self.params.checkpoint_id is None and self.params.episode is None

    def is_open_to(self, other: StreamParams) -> bool:
        return self.is_shared and not self.error and self.params.checkpoint_id == other.checkpoint_id


class Sessions:
    def __init__(
        self,
        database: Database,
        workers: Workers,
        tasks: Tasks,
        max_sessions: int,
        on_change: Callable[[int], None],
    ) -> None:
        self._database = database
        self._tasks = tasks
        self._max_sessions = max_sessions
        self._on_change = on_change
        self._numbers = itertools.count(1)
        self._sessions: dict[str, PlaySession] = {}
        self.session_of: dict[Viewer, PlaySession] = {}
        self._live: dict[int, Policy] = {}
        self.inference = InferenceClient(workers, database, self._handle)

    def _sessions_of(self, run_id: int) -> list[PlaySession]:
        return [session for session in self._sessions.values() if session.run_id == run_id]

    def follows_training(self, run_id: int) -> bool:
        return any(session.plays_newest for session in self._sessions_of(run_id))

    def join(self, viewer: Viewer) -> None:
        params = viewer.params
        is_shared = not params.has_own_session and params.speed is None
        joinable = (each for each in self._sessions_of(params.run_id) if each.is_open_to(params))
        session = next(joinable, None) if is_shared else None
        self._add_viewer(viewer, session or self._open(viewer, is_shared))

    def _add_viewer(self, viewer: Viewer, session: PlaySession) -> None:
        is_first_owner = viewer.params.is_owner and not session.has_owner
        session.viewers.add(viewer)
        if is_first_owner and session.policy:
            self._play(session, session.policy)  # so that the worker gives it the owner's priority
        self.session_of[viewer] = session
        if session.frame:
            viewer.offer_frame(session.frame)
        self.send_extras(session)

    def send_extras(self, session: PlaySession) -> None:
        """Tell the worker if the overlays that the session's viewers want have changed."""
        before, session.extras = session.extras, extras_of(session.viewers)
        if session.extras != before and session.policy:
            self.inference.send(Control(session.id, ShowRequest(type="show", extras=session.extras)))

    def _open(self, viewer: Viewer, is_shared: bool) -> PlaySession:
        limit = viewer.params.share_of(self._max_sessions)
        if len(self._sessions) >= limit:
            raise StreamClosedError(CLOSE_TOO_MANY, f"too many playbacks at once; the limit is {limit}")
        session = PlaySession(str(next(self._numbers)), viewer.params, is_shared, viewer.params.speed)
        self._sessions[session.id] = session
        self._reload(session)
        return session

    def leave(self, viewer: Viewer) -> None:
        if session := self.session_of.pop(viewer, None):
            session.viewers.discard(viewer)
            if session.viewers:
                self.send_extras(session)
            else:
                del self._sessions[session.id]
                self.inference.send(EndPlay(session.id))
                if not self.follows_training(session.run_id):
                    self._live.pop(session.run_id, None)

    def control(self, viewer: Viewer, request: ViewerRequest) -> None:
        """A viewer who takes the controls gets a session of their own, so the others are undisturbed."""
        session = self.session_of[viewer]
        if len(session.viewers) > 1:
            session = self._open(viewer, is_shared=False)
            self.leave(viewer)
            self._add_viewer(viewer, session)
        session.is_shared = False
        if isinstance(request, PaceRequest | StepRequest):
            session.speed = request.speed
        if session.policy:
            self.inference.send(Control(session.id, request))
        elif not isinstance(request, PaceRequest):  # `Play` will bring the speed
            session.early.append(request)

    def offer_weights(self, run_id: int, config: RunConfig, live: LiveWeights) -> None:
        policy = Policy(config, live.step, f"live:{next(self._numbers)}", live.weights)
        for session in self._sessions_of(run_id):
            if session.plays_newest:
                self._live[run_id] = policy
                self._play(session, policy)

    def forget_live_weights(self, run_id: int) -> None:
        self._live.pop(run_id, None)

    def reload_policy(self, run_id: int) -> None:
        """Which stored checkpoint a run shows depends on its status and on which is best."""
        for session in self._sessions_of(run_id):
            if session.plays_newest and run_id not in self._live:
                self._reload(session)

    def _reload(self, session: PlaySession) -> None:
        if session.loading:
            session.loading.cancel()
        session.loading = self._tasks.start(self._load(session))

    async def _load(self, session: PlaySession) -> None:
        read, params = retry_on_outage(self._database.read), session.params
        try:
            if (index := params.episode) is not None:
                session.episode = await read(episodes.get, params.run_id, index)
            near = session.episode.step if session.episode else None
            stored = await read(checkpoints.read_policy_to_play, params.run_id, params.checkpoint_id, near)
        except NotFoundError as error:
            for viewer in session.viewers:
                viewer.close(CLOSE_NOT_FOUND, str(error))
        except ConflictError as error:
            self._fail(session, str(error))
        else:
            policy = self._live.get(session.run_id, stored) if session.plays_newest else stored
            if session.policy is None or session.policy.digest != policy.digest:
                self._play(session, policy)

    def _play(self, session: PlaySession, policy: Policy, is_new: bool = False) -> None:
        if session.viewers and not session.error:
            is_new, session.policy = is_new or session.policy is None, policy
            start = (0, False) if session.params.seed is None else (session.params.seed, True)
            play = Play(
                session.id, policy, *start, session.episode, session.speed, session.extras, session.run_id
            )
            self.inference.send(replace(play, for_owner=session.has_owner))
            # A paused session still needs a first frame.
            only_steers = all(isinstance(each, SteerRequest) for each in session.early)
            if is_new and session.speed == 0 and only_steers:
                session.early.appendleft(StepRequest(type="step"))
            while session.early:
                self.inference.send(Control(session.id, session.early.popleft()))

    def _fail(self, session: PlaySession, reason: str) -> None:
        session.error = reason
        self._on_change(session.run_id)

    def _handle(self, event: object) -> None:
        match event:
            case Frame() if session := self._sessions.get(event.session):
                session.frame = event
                for viewer in session.viewers:
                    viewer.offer_frame(event)
            case PlayFailed() if session := self._sessions.get(event.session):
                self._fail(session, event.reason)
            case PlayInterrupted() if (session := self._sessions.get(event.session)) and session.policy:
                self._play(session, session.policy, is_new=True)
