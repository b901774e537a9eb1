"""Episodes for viewers, in real time: played by the network, steered by a person, or as it was recorded."""

import math
import time
from collections import deque
from collections.abc import Iterator

import safetensors.torch

from qscope.errors import InapplicableError
from qscope.inspection.drawing import as_url, picture_of
from qscope.inspection.frames import MOST_FRAMES_PER_SECOND, FrameMaker
from qscope.inspection.rollout import Rollout
from qscope.protocol import stream
from qscope.protocol.workers.commands import Advance, Pace, Play, Policy
from qscope.protocol.workers.events import Frame
from qscope.workers.inference.policies import RunnerPool, load_policy
from qscope.workers.pacing import Pacer

SLICE_SECONDS = 0.01  # the longest that one piece of work keeps the others waiting
_SECONDS_BETWEEN_EPISODES = 0.3
_TIME_SHARE_FOR_EXTRAS = 0.25  # other people's episodes are played on the same thread
_MOST_WAITING_ACTIONS = 256


class Playback:
    def __init__(self, command: Play, runners: RunnerPool) -> None:
        self._command, self._config, self._step = command, command.policy.config, command.policy.step
        self.for_owner = command.for_owner
        self.runner = runners.take(self._config)
        self.runner.env.show_effects(command.episode is None)  # they might disturb a record
        self._approximator = load_policy(command.policy, self.runner)
        self._frame_maker = FrameMaker(command.session, self.runner, self._approximator)
        self._pacer = Pacer(self.runner.env.steps_per_second, normal_speed=1)
        self._pacer.handle_command(Pace(command.speed))
        self._frame_maker.wanted = command.extras
        self._next_frame = self._next_extras = 0.0
        self._steered: int | None = None
        self._stepped: deque[int | None] = deque(maxlen=_MOST_WAITING_ACTIONS)
        self._seeking: Iterator[None] | None = None
        self._begin_episode(command.seed)

    def _begin_episode(self, seed: int) -> None:
        start, epsilon = self._command.episode or seed, self._config.evaluation.epsilon
        self._rollout = Rollout(self.runner, self._approximator, start, epsilon)

    def _next_episode(self) -> None:
        self._begin_episode(self.runner.seed + (not self._command.same_start))

    def swap(self, policy: Policy) -> None:
        """The episode goes on, under the new weights."""
        if policy.weights is not None:
            self._approximator.load(safetensors.torch.load(policy.weights))
            self._step = policy.step
            self._rollout.forget_q_values()

    def control(self, request: stream.ViewerRequest) -> Frame | None:
        match request:
            case stream.PaceRequest():
                self._pacer.handle_command(Pace(request.speed))
                self._stepped.clear()
            case stream.StepRequest() if not self._rollout.is_done:
                self._pacer.handle_command(Advance())
                self._stepped.append(request.action)
            case stream.SteerRequest():
                self._steered = request.action
            case stream.SeekRequest():
                self._seeking = self._rollout.seek(request.move)
            case stream.ShowRequest():
                self._frame_maker.wanted, self._next_extras = request.extras, 0.0
                return self._frame_maker.again() if self.wait() == math.inf else None
        return None

    def wait(self) -> float:
        """Seconds until there is something to do."""
        if self._seeking or self._rollout.has_mismatch:
            return 0
        return math.inf if self._rollout.is_done else self._pacer.wait()

    def advance(self) -> Frame | None:
        if self._seeking:
            return self._seek(self._seeking)
        if self._rollout.has_mismatch:
            raise InapplicableError(
                "The environment did not repeat itself, so this is not the episode that was recorded. "
                "It has some source of randomness besides its seed."
            )
        self._pacer.stepped()
        stepped = self._stepped.popleft() if self._stepped else None
        return self._take_step(
            self._steered if stepped is None else stepped, is_awaited=self._pacer.speed == 0
        )

    def _seek(self, seeking: Iterator[None]) -> Frame | None:
        deadline = time.monotonic() + SLICE_SECONDS
        if any(time.monotonic() >= deadline for _ in seeking):
            return None
        self._seeking = None
        if self._rollout.is_done:
            if self._rollout.replayer:
                return None
            self._next_episode()
        return self._take_step(self._steered, is_awaited=True)

    def _take_step(self, action: int | None, is_awaited: bool) -> Frame | None:
        """Take one step, and return its frame.

        Played faster than a screen refreshes, some steps are not drawn, but never the end of an episode.
        """
        runner, rollout = self.runner, self._rollout
        if action in runner.env.illegal_actions():  # a key that is held down; the agent acts meanwhile
            action = None
        is_awaited |= bool(rollout.replayer and runner.length + 1 == rollout.replayer.episode.length)
        if is_due := (now := time.monotonic()) >= self._next_frame or self._pacer.speed <= 1 or is_awaited:
            self._next_frame = now + 1 / MOST_FRAMES_PER_SECOND
        scene = self._frame_maker.capture(rollout.q_values, self._step, drawn=is_due)
        step = rollout.step(action)
        rating = None if action is None or rollout.replayer else rollout.rate(step)
        if not (is_due or rollout.is_done):
            return None
        header = scene.header(step.choice, step.outcome, self._config.gamma, float(rollout.q_values.max()))
        header.rating = rating
        if rollout.is_done:
            ending = picture_of(runner)
            header.ending, scene.picture = as_url(ending), scene.picture or ending
            if not rollout.replayer:
                self._next_episode()
                self._pacer.rest(_SECONDS_BETWEEN_EPISODES / (self._pacer.speed or 1))
        if (now := time.monotonic()) >= self._next_extras or is_awaited or header.done:
            self._frame_maker.add_extras(scene)
            self._next_extras = now + (time.monotonic() - now) / _TIME_SHARE_FOR_EXTRAS
        return self._frame_maker.frame(scene, header)
