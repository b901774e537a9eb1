"""What a trainer does for its viewers. With none, it does nothing."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import safetensors.torch
import torch

from qscope.envs.parallel import EmulatorLostError
from qscope.learning.training import Step, Training
from qscope.schema.commands import Advance, Pace, Watch
from qscope.schema.events import Frame, LiveWeights, Log
from qscope.workers.channel import Channel
from qscope.workers.frames import MOST_FRAMES_PER_SECOND, Scene
from qscope.workers.pacing import Pacer
from qscope.workers.user_code import summarize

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
        self._can_draw = True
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
        is_due = (now := time.monotonic()) >= self._next_frame or self._pacer.speed == 0
        if self._watch.frames and self._can_draw and is_due:
            with self._harmlessly():
                self._scene = Scene.of(self._game, self._online, self._training.step)
            sampled = max(1 / _SAMPLED_FRAMES_PER_SECOND, (time.monotonic() - now) / _MOST_TIME_SHARE)
            self._next_frame = now + (0.5 / MOST_FRAMES_PER_SECOND if self._is_paced else sampled)

    def after(self, step: Step) -> None:
        scene, self._scene = self._scene, None
        if scene:
            with self._harmlessly():
                next_value = None if step.outcome.over else self._online.value(self._game.state)
                frame = scene.frame(step.move, step.outcome, self._training.config.gamma, next_value)
                self._channel.offer(Frame("", frame))

    @contextmanager
    def _harmlessly(self) -> Iterator[None]:
        """Watching may neither fail a run nor use up its random numbers, whatever users' code does."""
        try:
            with torch.random.fork_rng(devices=[]):
                yield
        except EmulatorLostError:
            raise
        except Exception as error:
            self._can_draw = False
            self._channel.send(Log("warning", f"Training goes on, but cannot be shown: {summarize(error)}"))
