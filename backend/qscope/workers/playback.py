"""A network playing for its viewers, at the game's own speed."""

import time

import safetensors.torch

from qscope.envs.game import Game
from qscope.learning.evaluation import play_episode
from qscope.schema.commands import Play, Policy
from qscope.workers.frames import MOST_FRAMES_PER_SECOND, Scene
from qscope.workers.pacing import Pacer
from qscope.workers.policies import load_policy

_SECONDS_BETWEEN_EPISODES = 0.3


class Playback:
    def __init__(self, command: Play) -> None:
        self._config, self._step, self._seed = command.policy.config, command.policy.step, command.seed
        self.game = Game(self._config)
        self.game.world.show_effects()
        self._approximator = load_policy(command.policy, self.game)
        self.pacer = Pacer(self.game.world.steps_per_second, normal_speed=1)
        self._next_frame = 0.0
        self._begin_episode()

    def swap(self, policy: Policy) -> None:
        """The episode goes on, under the new weights."""
        if policy.weights is not None:
            self._approximator.load(safetensors.torch.load(policy.weights))
            self._step = policy.step

    def _begin_episode(self) -> None:
        self._turns = play_episode(self.game, self._approximator, self._seed, self._config.evaluation.epsilon)
        self._seed += 1

    def move(self) -> bytes | None:
        """Make one move, and return its frame. Played faster than a screen refreshes, some go undrawn."""
        game, pacer = self.game, self.pacer
        scene = frame = None
        if (now := time.monotonic()) >= self._next_frame or pacer.speed <= 1:
            scene = Scene.of(game, self._approximator, self._step)
            self._next_frame = now + 1 / MOST_FRAMES_PER_SECOND
        turn = next(self._turns)
        pacer.moved()
        if scene:
            next_value = self._approximator.value(game.state)
            frame = scene.frame(turn.move, turn.outcome, self._config.gamma, next_value)
        if turn.outcome.over:
            self._begin_episode()
            pacer.rest(_SECONDS_BETWEEN_EPISODES / (pacer.speed or 1))
        return frame
