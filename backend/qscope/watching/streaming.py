"""What a watched loop does for its viewers. With none, it does nothing."""

import math
import time
from contextlib import suppress
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

import numpy as np
import torch

from qscope.envs.pictures import encode
from qscope.envs.runner import Outcome
from qscope.formats.conversion.converter import Converter
from qscope.formats.conversion.environment import UserEnv
from qscope.formats.conversion.q_function import QFunction
from qscope.inspection.frames import MOST_FRAMES_PER_SECOND, Scene
from qscope.inspection.overlays import compute_extras
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.ingest import MAX_FRAME_BYTES, Commands
from qscope.protocol.stream import FrameHeader, pack_frame
from qscope.protocol.workers.commands import Advance, Pace
from qscope.protocol.workers.events import Frame, LiveWeights
from qscope.watching.budget import TimeBudget
from qscope.watching.camera import Camera
from qscope.watching.outbox import Outbox
from qscope.workers.pacing import Pacer

_FRAME_BUDGET = (0.015, 1 / 15)  # the share of the loop's time, and the least seconds between frames


class Transition(NamedTuple):
    observation: Any
    action: int
    reward: float
    next_observation: Any
    terminated: bool
    truncated: bool


class Streamer:
    """Viewers follow the first environment. Only `command` may be called from another thread."""

    def __init__(
        self,
        env: UserEnv,
        q_function: QFunction | None,
        converter: Converter | None,
        gamma: float,
        outbox: Outbox,
    ) -> None:
        self._env, self._q_function, self._converter = env, q_function, converter
        self._gamma, self._outbox = gamma, outbox
        self._camera = Camera(env, converter, outbox)
        self._pacer = Pacer(env.metadata.get("render_fps") or 15, normal_speed=math.inf)
        self._commands = self._latest = Commands()
        self._has_commands = Event()
        self._frames = TimeBudget(*_FRAME_BUDGET)
        self._weights = TimeBudget(share=0.02, least_seconds=1)
        self._scene: Scene | None = None
        self._last: tuple[Scene, FrameHeader] | None = None
        self._next_paced_frame = 0.0
        self.due = math.inf  # when the loop next has something to do for a viewer, by `time.monotonic`

    def command(self, commands: Commands) -> None:
        self._latest = commands
        self._has_commands.set()
        self.due = 0.0

    def _take_commands(self) -> None:
        self._has_commands.clear()
        before, now = self._commands, self._latest
        self._commands = now
        if now.speed != before.speed:
            self._pacer.handle_command(Pace(now.speed))
            self._frames = TimeBudget(*_FRAME_BUDGET)  # a slowed loop's frames leave no debt
        for _ in range(now.steps - before.steps if now.speed == 0 else 0):
            self._pacer.handle_command(Advance())
        if now.extras != before.extras and self._last and self._pacer.wait() == math.inf:
            with self._outbox.harmlessly("draw the loop"):
                self._send(*self._last)

    def schedule(self) -> None:
        commands = self._commands
        self.due = min(
            self._frames.due if commands.frames else math.inf,
            self._weights.due if commands.weights and self._converter else math.inf,
        )
        if commands.speed is not None or self._has_commands.is_set():  # last, as a command may just have come
            self.due = 0.0

    def wait_for_turn(self) -> None:
        """Returns at once, unless a viewer has slowed or held the loop."""
        while True:
            if self._has_commands.is_set():
                self._take_commands()
            if self._commands.weights and self._converter and self._weights.is_due():
                with self._weights.spending(), suppress(ValueError):  # the next checkpoint reports it
                    self._converter.update()
                    self._outbox.weights = LiveWeights(self._outbox.step, self._converter.weights())
            if self._commands.speed is None:
                return None
            if not (seconds := self._pacer.wait()):
                return self._pacer.stepped()
            self._has_commands.wait(min(seconds, 0.5))

    def wants_frame(self) -> bool:
        if not self._commands.frames:
            return False
        if self._commands.speed is None:
            return self._frames.is_due()
        return self._commands.speed == 0 or time.monotonic() >= self._next_paced_frame

    def before(self, observation: Any, episode_step: int, score: float) -> None:
        self._next_paced_frame = time.monotonic() + 0.5 / MOST_FRAMES_PER_SECOND
        with self._frames.spending(), self._outbox.harmlessly("draw the loop"):
            state = self._converter.state_of(observation) if self._converter else np.empty(0)
            picture = encode(self._camera.picture(observation))
            unknown = np.full(len(self._env.actions), np.nan, np.float32)
            self._scene = Scene(self._outbox.step, state, picture, unknown, episode_step, score, [], None)

    def after(self, transition: Transition | None) -> None:
        """The weights are still those that chose the action."""
        scene, self._scene = self._scene, None
        if scene and transition:
            with self._frames.spending(), self._outbox.harmlessly("draw the loop"):
                observation, action, reward, following, terminated, truncated = transition
                next_value, explored = None, False
                if self._q_function:
                    scene.q_values, next_q_values = self._q_function([observation, following]).numpy()
                    next_value = None if truncated else float(next_q_values.max())
                    explored = bool(scene.q_values[action] < scene.q_values.max())
                outcome = Outcome(scene.state, reward, terminated, terminated or truncated, reward)
                self._send(scene, scene.header((action, explored), outcome, self._gamma, next_value))

    def _send(self, scene: Scene, header: FrameHeader) -> None:
        self._last, detailed = (scene, header), None
        if self._commands.extras and self._converter and (layout := self._camera.layout):
            with suppress(ValueError):
                self._converter.update()
                extras = compute_extras(scene.state, self._approximator, layout, self._commands.extras)
                detailed = pack_frame(header.model_copy(update={"extras": extras}), scene.picture)
        frame = Frame("", pack_frame(header, scene.picture), detailed)
        if len(frame.detailed or frame.data) > MAX_FRAME_BYTES:
            raise ValueError(f"a frame may have at most {MAX_FRAME_BYTES:,} bytes")
        self._outbox.frame = frame
        self._outbox.is_urgent.set()

    @cached_property
    def _approximator(self) -> Approximator:
        assert self._converter
        return Approximator(self._converter.network, torch.device("cpu"))
