"""What a trainer does for its viewers. With none, it does nothing."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from qscope.envs.parallel import EnvProcessLostError
from qscope.inspection.collecting import serialized
from qscope.inspection.frames import MOST_FRAMES_PER_SECOND, FrameMaker, Scene
from qscope.learning.training import Step, Training
from qscope.protocol.workers.commands import Advance, Pace, ShowExtras, TakeSnapshot, Watch
from qscope.protocol.workers.events import LiveWeights, Log
from qscope.user_code import summarize
from qscope.workers.channel import Channel
from qscope.workers.pacing import Pacer
from qscope.workers.trainer.snapshot_hook import SnapshotHook

_SAMPLED_FRAMES_PER_SECOND = 15
_MOST_TIME_SHARE = 0.03  # of a trainer at full speed, for frames and again for weights
_WEIGHTS_SECONDS = 1.0


class Streamer:
    """Viewers follow the first environment. Its step opens each round."""

    def __init__(self, channel: Channel, training: Training) -> None:
        self._channel, self._training = channel, training
        self._runner, self._online = training.runners[0], training.agent.online
        self._pacer = Pacer(self._runner.env.steps_per_second, normal_speed=math.inf)
        self._frame_maker = FrameMaker("", self._runner, self._online)
        self._hook = SnapshotHook(channel, training)
        self._is_parked = False  # after hurrying to an update, which may come in the middle of a round
        self._watch = Watch(frames=False, weights=False)
        self._scene: Scene | None = None
        self._next_frame = self._next_weights = 0.0
        self._can_draw = True
        self.is_active = False

    def handle_command(self, command: Watch | Pace | Advance | ShowExtras | TakeSnapshot) -> None:
        match command:
            case Watch():
                self._watch, self._next_weights = command, 0.0
                self.send_weights()
            case ShowExtras():
                self._frame_maker.wanted = command.extras
                if self.wait() == math.inf:
                    with self._harmlessly():
                        if frame := self._frame_maker.again():
                            self._channel.offer(frame)
            case TakeSnapshot():
                self._hook.handle_command(command)
                self._is_parked |= command.hurry
            case _:
                self._pacer.handle_command(command)
                self._hook.hold(self._pacer.speed == 0)
                self._is_parked = False
        self.is_active = self._watch.frames or self._pacer.speed != math.inf

    @property
    def _is_paced(self) -> bool:
        return self._pacer.speed != math.inf and not self._hook.is_hurrying

    def send_weights(self) -> None:
        if self._watch.weights and (now := time.monotonic()) >= self._next_weights:
            self._channel.offer(LiveWeights(self._training.step, serialized(self._online)))
            self._next_weights = now + max(_WEIGHTS_SECONDS, (time.monotonic() - now) / _MOST_TIME_SHARE)

    def wait(self) -> float:
        """Seconds for which the next step has to wait."""
        return (
            self._pacer.wait() if self._is_paced and (self._training.env_index == 0 or self._is_parked) else 0
        )

    def before(self) -> None:
        if self._training.env_index != 0:
            return
        if self._is_paced:
            self._pacer.stepped()
        is_due = (now := time.monotonic()) >= self._next_frame or (self._is_paced and self._pacer.speed == 0)
        if self._watch.frames and self._can_draw and is_due:
            with self._harmlessly():
                q_values = self._online.q_values_now(self._runner)
                scene = self._frame_maker.capture(q_values, self._training.step)
                self._frame_maker.add_extras(scene)
                self._scene = scene
            sampled = max(1 / _SAMPLED_FRAMES_PER_SECOND, (time.monotonic() - now) / _MOST_TIME_SHARE)
            self._next_frame = now + (0.5 / MOST_FRAMES_PER_SECOND if self._is_paced else sampled)

    def after(self, step: Step) -> None:
        scene, self._scene = self._scene, None
        if scene:
            with self._harmlessly():
                next_value = (
                    None if step.outcome.done else float(self._online.q_values_now(self._runner).max())
                )
                header = scene.header(step.choice, step.outcome, self._training.config.gamma, next_value)
                self._channel.offer(self._frame_maker.frame(scene, header))

    @contextmanager
    def _harmlessly(self) -> Iterator[None]:
        """Watching may neither fail a run nor use up its random numbers, whatever users' code does."""
        try:
            with torch.random.fork_rng(devices=[]):
                yield
        except EnvProcessLostError:
            raise
        except Exception as error:
            self._can_draw = False
            self._channel.send(Log("warning", f"Training goes on, but cannot be shown: {summarize(error)}"))
