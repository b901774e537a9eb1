"""Games that the live player plays. Viewers who want the same one share it, and it ends with the last."""

import asyncio
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from qscope.schema.commands import Advance, EndPlay, Pace, Play, Policy
from qscope.schema.config import RunConfig
from qscope.schema.events import Crashed, Frame, LiveWeights, PlayFailed, Ready
from qscope.service.player import Player
from qscope.service.tasks import Tasks, patiently
from qscope.service.viewer import CLOSE_NOT_FOUND, CLOSE_TOO_MANY, StreamClosedError, Viewer
from qscope.service.workers import Workers
from qscope.store import manifests
from qscope.store.database import Database
from qscope.store.errors import DamagedError, NotFoundError

_DEATHS_SURVIVED = 2  # in a minute; beyond that, the game itself is probably what kills the player


@dataclass(eq=False)
class Show:
    session: str
    run_id: int
    checkpoint_id: int | None
    is_shared: bool = True
    viewers: set[Viewer] = field(default_factory=set)
    policy: Policy | None = None
    loading: asyncio.Task[None] | None = None
    speed: float | None = None
    frame: bytes | None = None
    error: str | None = None
    player_deaths: list[float] = field(default_factory=list)


class Playback:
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
        self._shows: dict[str, Show] = {}
        self.show_of: dict[Viewer, Show] = {}
        self._live: dict[int, Policy] = {}
        self.player = Player(workers, self._handle, self._survive)

    def _shows_of(self, run_id: int) -> list[Show]:
        return [show for show in self._shows.values() if show.run_id == run_id]

    def follows_training(self, run_id: int) -> bool:
        return any(show.checkpoint_id is None for show in self._shows_of(run_id))

    def join(self, viewer: Viewer) -> None:
        joinable = (show for show in self._shows_of(viewer.wants.run_id) if show.is_shared and not show.error)
        show = next((show for show in joinable if show.checkpoint_id == viewer.wants.checkpoint_id), None)
        self._seat(viewer, show or self._open(viewer))

    def _seat(self, viewer: Viewer, show: Show) -> None:
        show.viewers.add(viewer)
        self.show_of[viewer] = show
        if show.frame:
            viewer.offer_frame(show.frame)

    def _open(self, viewer: Viewer) -> Show:
        limit = viewer.wants.share_of(self._most_shows)
        if len(self._shows) >= limit:
            raise StreamClosedError(CLOSE_TOO_MANY, f"too many games are playing; the limit is {limit}")
        show = Show(str(next(self._numbers)), viewer.wants.run_id, viewer.wants.checkpoint_id)
        self._shows[show.session] = show
        self._reload(show)
        return show

    def leave(self, viewer: Viewer) -> None:
        if show := self.show_of.pop(viewer, None):
            show.viewers.discard(viewer)
            if not show.viewers:
                del self._shows[show.session]
                self.player.send(EndPlay(show.session))
                if not self.follows_training(show.run_id):
                    self._live.pop(show.run_id, None)

    def pace(self, viewer: Viewer, speed: float | None, advance: bool) -> None:
        """A viewer who takes the controls gets a game of their own, and the others play on."""
        show = self.show_of[viewer]
        if len(show.viewers) > 1:
            show = self._open(viewer)
            self.leave(viewer)
            self._seat(viewer, show)
        show.is_shared, show.speed = False, speed
        if show.policy:
            self.player.send(Pace(speed, show.session))
            if advance:
                self.player.send(Advance(show.session))

    def offer_weights(self, run_id: int, config: RunConfig, live: LiveWeights) -> None:
        policy = Policy(config, live.step, f"live:{next(self._numbers)}", live.weights)
        for show in self._shows_of(run_id):
            if show.checkpoint_id is None:
                self._live[run_id] = policy
                self._play(show, policy)

    def forget_live_weights(self, run_id: int) -> None:
        self._live.pop(run_id, None)

    def reconsider(self, run_id: int) -> None:
        """Which stored checkpoint a run shows depends on its status and on which is best."""
        for show in self._shows_of(run_id):
            if show.checkpoint_id is None and run_id not in self._live:
                self._reload(show)

    def _reload(self, show: Show) -> None:
        if show.loading:
            show.loading.cancel()
        show.loading = self._tasks.start(self._load(show))

    async def _load(self, show: Show) -> None:
        try:
            stored = await patiently(
                lambda: self._database.read(manifests.read_policy_to_show, show.run_id, show.checkpoint_id)
            )
        except NotFoundError as error:
            for viewer in show.viewers:
                viewer.close(CLOSE_NOT_FOUND, str(error))
        except DamagedError as error:
            self._fail(show, str(error))
        else:
            policy = self._live.get(show.run_id, stored) if show.checkpoint_id is None else stored
            if show.policy is None or show.policy.digest != policy.digest:
                self._play(show, policy)

    def _play(self, show: Show, policy: Policy, is_new: bool = False) -> None:
        if show.viewers and not show.error:
            is_new, show.policy = is_new or show.policy is None, policy
            self.player.send(Play(show.session, policy))
            if is_new and show.speed is not None:
                self.player.send(Pace(show.speed, show.session))
                if show.speed == 0:
                    self.player.send(Advance(show.session))  # or there would be nothing to look at

    def _fail(self, show: Show, reason: str) -> None:
        show.error = reason
        self._on_change(show.run_id)

    def _handle(self, event: object) -> None:
        match event:
            case Frame() if show := self._shows.get(event.session):
                show.frame = event.data
                for viewer in show.viewers:
                    viewer.offer_frame(event.data)
            case PlayFailed() if show := self._shows.get(event.session):
                self._fail(show, event.reason)
            case Crashed() if self.player.start_failure:
                for show in self._shows.values():
                    self._fail(show, self.player.start_failure)
            case Ready():
                for show in self._shows.values():
                    if show.policy:
                        self._play(show, show.policy, is_new=True)

    def _survive(self, fate: str) -> None:
        now = time.monotonic()
        for show in self._shows.values():
            show.player_deaths = [*(when for when in show.player_deaths if now - when < 60), now]
            if len(show.player_deaths) > _DEATHS_SURVIVED:
                self._fail(show, f"the player process {fate}")
