"""A game for viewers, at its own speed: played by the network, steered by a person, or as it was recorded."""

import math
import time
from collections import deque
from collections.abc import Iterator

import safetensors.torch

from qscope.learning.inspection.drawing import as_url
from qscope.learning.inspection.sitting import Sitting
from qscope.schema.commands import Advance, Pace, Play, Policy, Reveal, Seek, Steer
from qscope.schema.events import Frame
from qscope.schema.inspection.parts import InapplicableError
from qscope.workers.frames import MOST_FRAMES_PER_SECOND, Camera, Scene, picture_of
from qscope.workers.games import Games
from qscope.workers.jobs import SLICE_SECONDS
from qscope.workers.pacing import Pacer
from qscope.workers.policies import load_policy

_SECONDS_BETWEEN_EPISODES = 0.3
_TIME_SHARE_FOR_EXTRAS = 0.25  # other people's games are played on the same thread
_MOST_WAITING_MOVES = 256


class Playback:
    def __init__(self, command: Play, games: Games) -> None:
        self._command, self._config, self._step = command, command.policy.config, command.policy.step
        self.for_owner = command.for_owner
        self.game = games.take(self._config)
        self.game.world.show_effects(command.episode is None)  # they might disturb a record
        self._approximator = load_policy(command.policy, self.game)
        self._camera = Camera(command.session, self.game, self._approximator)
        self._pacer = Pacer(self.game.world.steps_per_second, normal_speed=1)
        self._pacer.obey(Pace(command.speed))
        self._camera.wanted = command.extras
        self._next_frame = self._next_extras = 0.0
        self._steered: int | None = None
        self._stepped: deque[int | None] = deque(maxlen=_MOST_WAITING_MOVES)
        self._seeking: Iterator[None] | None = None
        self._begin_episode(command.seed)

    def _begin_episode(self, seed: int) -> None:
        start, epsilon = self._command.episode or seed, self._config.evaluation.epsilon
        self._sitting = Sitting(self.game, self._approximator, start, epsilon)

    def _next_episode(self) -> None:
        self._begin_episode(self.game.seed + (not self._command.same_start))

    def swap(self, policy: Policy) -> None:
        """The episode goes on, under the new weights."""
        if policy.weights is not None:
            self._approximator.load(safetensors.torch.load(policy.weights))
            self._step = policy.step
            self._sitting.reconsider()

    def obey(self, command: Pace | Advance | Reveal | Steer | Seek) -> Frame | None:
        match command:
            case Pace():
                self._pacer.obey(command)
                self._stepped.clear()
            case Advance() if not self._sitting.is_over:
                self._pacer.obey(command)
                self._stepped.append(command.action)
            case Steer():
                self._steered = command.action
            case Seek():
                self._seeking = self._sitting.wind_to(command.move)
            case Reveal():
                self._camera.wanted, self._next_extras = command.extras, 0.0
                return self._camera.again() if self.wait() == math.inf else None
        return None

    def wait(self) -> float:
        """Seconds until there is something to do."""
        if self._seeking or self._sitting.has_strayed:
            return 0
        return math.inf if self._sitting.is_over else self._pacer.wait()

    def go_on(self) -> Frame | None:
        if self._seeking:
            return self._seek(self._seeking)
        if self._sitting.has_strayed:
            raise InapplicableError(
                "The environment did not repeat itself, so this is not the episode that was recorded. "
                "It has some source of chance besides its seed."
            )
        self._pacer.moved()
        stepped = self._stepped.popleft() if self._stepped else None
        return self._move(self._steered if stepped is None else stepped, is_awaited=self._pacer.speed == 0)

    def _seek(self, seeking: Iterator[None]) -> Frame | None:
        deadline = time.monotonic() + SLICE_SECONDS
        if any(time.monotonic() >= deadline for _ in seeking):
            return None
        self._seeking = None
        if self._sitting.is_over:
            if self._sitting.reel:
                return None
            self._next_episode()
        return self._move(self._steered, is_awaited=True)

    def _move(self, action: int | None, is_awaited: bool) -> Frame | None:
        """Make one move, and return its frame.

        Played faster than a screen refreshes, some moves go undrawn, but never the end of an episode.
        """
        game, sitting = self.game, self._sitting
        is_awaited |= bool(sitting.reel and game.length + 1 == sitting.reel.episode.length)
        if is_due := (now := time.monotonic()) >= self._next_frame or self._pacer.speed <= 1 or is_awaited:
            self._next_frame = now + 1 / MOST_FRAMES_PER_SECOND
        scene = Scene.of(game, sitting.q_values, self._step, drawn=is_due)
        turn = sitting.move(action)
        rating = None if action is None or sitting.reel else sitting.rate(turn)
        if not (is_due or sitting.is_over):
            return None
        header = scene.header(turn.move, turn.outcome, self._config.gamma, float(sitting.q_values.max()))
        header.rating = rating
        if sitting.is_over:
            ending = picture_of(game)
            header.ending, scene.picture = as_url(ending), scene.picture or ending
            if not sitting.reel:
                self._next_episode()
                self._pacer.rest(_SECONDS_BETWEEN_EPISODES / (self._pacer.speed or 1))
        if (now := time.monotonic()) >= self._next_extras or is_awaited or header.done:
            self._camera.study(scene)
            self._next_extras = now + (time.monotonic() - now) / _TIME_SHARE_FOR_EXTRAS
        return self._camera.frame(scene, header)
