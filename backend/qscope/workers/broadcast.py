"""What a trainer does for its viewers. With none, it does nothing."""

import math
import time

import safetensors.torch

from qscope.learning.training import Step, Training
from qscope.schema.commands import Advance, Pace, Watch
from qscope.schema.events import Frame, LiveWeights
from qscope.workers.channel import Channel
from qscope.workers.frames import MOST_FRAMES_PER_SECOND, Scene, state_value
from qscope.workers.pacing import Pacer

_SAMPLED_FRAMES_PER_SECOND = 15
_MOST_TIME_SHARE = 0.03  # of a trainer at full speed, for frames and again for weights
_WEIGHTS_SECONDS = 1.0


class Broadcast:
    """Viewers follow the first environment. Its move opens each round."""

    def __init__(self, channel: Channel, training: Training) -> None:
        self._channel, self._training = channel, training
        self._game, self._online = training.games[0], training.agent.online
        self._pacer = Pacer(self._game.world.steps_per_second, normal_speed=math.inf)
        self._watch = Watch(frames=False, weights=False)
        self._scene: Scene | None = None
        self._next_frame = self._next_weights = 0.0
        self.is_active = False

    def obey(self, command: Watch | Pace | Advance) -> None:
        if isinstance(command, Watch):
            self._watch, self._next_weights = command, 0.0
            self.send_weights()
        else:
            self._pacer.obey(command)
        self.is_active = self._watch.frames or self._is_paced

    @property
    def _is_paced(self) -> bool:
        return self._pacer.speed != math.inf

    def send_weights(self) -> None:
        if self._watch.weights and (now := time.monotonic()) >= self._next_weights:
            weights = safetensors.torch.save(self._online.weights())
            self._channel.offer(LiveWeights(self._training.step, weights))
            self._next_weights = now + max(_WEIGHTS_SECONDS, (time.monotonic() - now) / _MOST_TIME_SHARE)

    def wait(self) -> float:
        """Seconds for which the next step has to wait."""
        return self._pacer.wait() if self._is_paced and self._training.seat == 0 else 0

    def before(self) -> None:
        if self._training.seat != 0:
            return
        if self._is_paced:
            self._pacer.moved()
        if self._watch.frames and ((now := time.monotonic()) >= self._next_frame or self._pacer.speed == 0):
            self._scene = Scene.of(self._game, self._online, self._training.step)
            sampled = max(1 / _SAMPLED_FRAMES_PER_SECOND, (time.monotonic() - now) / _MOST_TIME_SHARE)
            self._next_frame = now + (0.5 / MOST_FRAMES_PER_SECOND if self._is_paced else sampled)

    def after(self, step: Step) -> None:
        if self._scene:
            next_value = None if step.outcome.over else state_value(self._game, self._online)
            frame = self._scene.frame(step.move, step.outcome, self._training.config.gamma, next_value)
            self._channel.offer(Frame("", frame))
            self._scene = None
