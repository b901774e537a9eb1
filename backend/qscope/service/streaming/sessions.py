"""Games that the live player plays. Viewers who want the same one share it, and it ends with the last."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from qscope.config.run import RunConfig
from qscope.errors import DamagedError, NotFoundError
from qscope.protocol.overlays import Extra
from qscope.protocol.stream import PaceRequest, SeekRequest, SteerRequest, StepRequest
from qscope.protocol.workers.commands import Advance, EndPlay, Pace, Play, Policy, Seek, ShowExtras, Steer
from qscope.protocol.workers.events import Episode, Frame, LiveWeights, PlayFailed, PlayInterrupted
from qscope.service.background import Tasks, retry_on_outage
from qscope.service.inference.client import InferenceClient
from qscope.service.scheduling.workers import Workers
from qscope.service.streaming.viewer import (
    CLOSE_NOT_FOUND,
    CLOSE_TOO_MANY,
    StreamClosedError,
    Subscription,
    Viewer,
    extras_of,
)
from qscope.store.engine.database import Database
from qscope.store.records import episodes
from qscope.store.saved import checkpoints

_MOST_EARLY_COMMANDS = 64


@dataclass(eq=False)
class PlaySession:
    session: str
    wants: Subscription  # of the viewer who opened it
    is_shared: bool
    speed: float | None
    episode: Episode | None = None
    extras: frozenset[Extra] = frozenset()
    # Asked for before its weights were read.
    early: deque[Advance | Steer | Seek] = field(default_factory=lambda: deque(maxlen=_MOST_EARLY_COMMANDS))
    viewers: set[Viewer] = field(default_factory=set)
    policy: Policy | None = None
    loading: asyncio.Task[None] | None = None
    frame: Frame | None = None
    error: str | None = None

    @property
    def run_id(self) -> int:
        return self.wants.run_id

    @property
    def has_owner(self) -> bool:
        return any(viewer.wants.is_owner for viewer in self.viewers)

    @property
    def plays_newest(self) -> bool:
        return self.wants.checkpoint_id is None and self.wants.episode is None


class Sessions:
    def __init__(
        self,
        database: Database,
        workers: Workers,
        tasks: Tasks,
        most_shows: int,
        on_change: Callable[[int], None],
    ) -> None:
        self._database = database
        self._tasks = tasks
        self._most_shows = most_shows
        self._on_change = on_change
        self._numbers = itertools.count(1)
        self._shows: dict[str, PlaySession] = {}
        self.show_of: dict[Viewer, PlaySession] = {}
        self._live: dict[int, Policy] = {}
        self.inference = InferenceClient(workers, database, self._handle)

    def _shows_of(self, run_id: int) -> list[PlaySession]:
        return [show for show in self._shows.values() if show.run_id == run_id]

    def follows_training(self, run_id: int) -> bool:
        return any(show.plays_newest for show in self._shows_of(run_id))

    def join(self, viewer: Viewer) -> None:
        wants = viewer.wants
        joinable = (show for show in self._shows_of(wants.run_id) if show.is_shared and not show.error)
        show = next((show for show in joinable if show.wants.checkpoint_id == wants.checkpoint_id), None)
        is_shared = not wants.has_own_game and wants.speed is None
        self._add_viewer(viewer, show if show and is_shared else self._open(viewer, is_shared))

    def _add_viewer(self, viewer: Viewer, show: PlaySession) -> None:
        is_first_owner = viewer.wants.is_owner and not show.has_owner
        show.viewers.add(viewer)
        if is_first_owner and show.policy:
            self._play(show, show.policy)  # so that the player puts this game first
        self.show_of[viewer] = show
        if show.frame:
            viewer.offer_frame(show.frame)
        self.reveal(show)

    def reveal(self, show: PlaySession) -> None:
        """Tell the player if the extras that a show's viewers want have changed."""
        before, show.extras = show.extras, extras_of(show.viewers)
        if show.extras != before and show.policy:
            self.inference.send(ShowExtras(show.extras, show.session))

    def _open(self, viewer: Viewer, is_shared: bool) -> PlaySession:
        limit = viewer.wants.share_of(self._most_shows)
        if len(self._shows) >= limit:
            raise StreamClosedError(CLOSE_TOO_MANY, f"too many games are playing; the limit is {limit}")
        show = PlaySession(str(next(self._numbers)), viewer.wants, is_shared, viewer.wants.speed)
        self._shows[show.session] = show
        self._reload(show)
        return show

    def leave(self, viewer: Viewer) -> None:
        if show := self.show_of.pop(viewer, None):
            show.viewers.discard(viewer)
            if show.viewers:
                self.reveal(show)
            else:
                del self._shows[show.session]
                self.inference.send(EndPlay(show.session))
                if not self.follows_training(show.run_id):
                    self._live.pop(show.run_id, None)

    def obey(self, viewer: Viewer, request: PaceRequest | StepRequest | SteerRequest | SeekRequest) -> None:
        """A viewer who takes the controls gets a game of their own, and the others play on."""
        show = self.show_of[viewer]
        if len(show.viewers) > 1:
            show = self._open(viewer, is_shared=False)
            self.leave(viewer)
            self._add_viewer(viewer, show)
        show.is_shared = False
        send = self.inference.send if show.policy else show.early.append
        match request:
            case PaceRequest():
                show.speed = request.speed
                if show.policy:
                    self.inference.send(Pace(show.speed, show.session))
            case StepRequest():
                show.speed = 0
                send(Advance(show.session, request.action))
            case SteerRequest():
                send(Steer(show.session, request.action))
            case SeekRequest():
                send(Seek(show.session, request.move))

    def offer_weights(self, run_id: int, config: RunConfig, live: LiveWeights) -> None:
        policy = Policy(config, live.step, f"live:{next(self._numbers)}", live.weights)
        for show in self._shows_of(run_id):
            if show.plays_newest:
                self._live[run_id] = policy
                self._play(show, policy)

    def forget_live_weights(self, run_id: int) -> None:
        self._live.pop(run_id, None)

    def reconsider(self, run_id: int) -> None:
        """Which stored checkpoint a run shows depends on its status and on which is best."""
        for show in self._shows_of(run_id):
            if show.plays_newest and run_id not in self._live:
                self._reload(show)

    def _reload(self, show: PlaySession) -> None:
        if show.loading:
            show.loading.cancel()
        show.loading = self._tasks.start(self._load(show))

    async def _load(self, show: PlaySession) -> None:
        read, wants = retry_on_outage(self._database.read), show.wants
        try:
            if (index := wants.episode) is not None:
                show.episode = await read(episodes.get, wants.run_id, index)
            near = show.episode.step if show.episode else None
            stored = await read(checkpoints.read_policy_to_show, wants.run_id, wants.checkpoint_id, near)
        except NotFoundError as error:
            for viewer in show.viewers:
                viewer.close(CLOSE_NOT_FOUND, str(error))
        except DamagedError as error:
            self._fail(show, str(error))
        else:
            policy = self._live.get(show.run_id, stored) if show.plays_newest else stored
            if show.policy is None or show.policy.digest != policy.digest:
                self._play(show, policy)

    def _play(self, show: PlaySession, policy: Policy, is_new: bool = False) -> None:
        if show.viewers and not show.error:
            is_new, show.policy = is_new or show.policy is None, policy
            start = (0, False) if show.wants.seed is None else (show.wants.seed, True)
            play = Play(show.session, policy, *start, show.episode, show.speed, show.extras, show.run_id)
            self.inference.send(replace(play, for_owner=show.has_owner))
            if is_new and show.speed == 0 and all(isinstance(command, Steer) for command in show.early):
                show.early.appendleft(Advance(show.session))  # or there would be nothing to look at
            while show.early:
                self.inference.send(show.early.popleft())

    def _fail(self, show: PlaySession, reason: str) -> None:
        show.error = reason
        self._on_change(show.run_id)

    def _handle(self, event: object) -> None:
        match event:
            case Frame() if show := self._shows.get(event.session):
                show.frame = event
                for viewer in show.viewers:
                    viewer.offer_frame(event)
            case PlayFailed() if show := self._shows.get(event.session):
                self._fail(show, event.reason)
            case PlayInterrupted() if (show := self._shows.get(event.session)) and show.policy:
                self._play(show, show.policy, is_new=True)
