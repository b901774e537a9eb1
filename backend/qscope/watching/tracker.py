"""What is done between a watched loop's steps. It runs on the loop's thread, and never raises into it."""

import math
import time
from collections import deque
from copy import deepcopy
from typing import Any

import numpy as np

from qscope.config.resolving import default_metrics_every
from qscope.formats.conversion.converter import Converter
from qscope.formats.conversion.environment import UserEnv
from qscope.formats.conversion.q_function import QFunction
from qscope.protocol.ingest import Commands
from qscope.protocol.rest.resources import Run
from qscope.protocol.workers.events import Crashed, Ended
from qscope.user_code import summarize
from qscope.watching.budget import TimeBudget
from qscope.watching.episodes import EpisodeRecorder, as_number
from qscope.watching.metrics import MetricWindow
from qscope.watching.outbox import Outbox
from qscope.watching.settings import printable
from qscope.watching.streaming import Streamer, Transition

_SAMPLES = 16  # the most transitions behind one point of the TD error
_LEAST_STEPS_BETWEEN_SAMPLES = 11
_LEAST_STEPS_BETWEEN_CHECKPOINTS = 1000


def _first_of(batch: Any) -> Any:
    """The first environment's part of a vector's observations."""
    if isinstance(batch, dict):
        return {key: _first_of(each) for key, each in batch.items()}
    return tuple(map(_first_of, batch)) if isinstance(batch, tuple) else batch[0]


class Tracker:
    """Call `before_step` and `after_step` around each step. Most steps cost them a comparison each."""

    def __init__(
        self, run: Run, env: UserEnv, q_function: QFunction | None, converter: Converter | None
    ) -> None:
        assert run.watched
        self._env, self._q_function, self._converter = env, q_function, converter
        self._gamma, self._total_steps = run.config.gamma, run.watched.total_steps or 0
        self.outbox = Outbox()
        self.window = MetricWindow(self.outbox)
        self.streamer = Streamer(env, q_function, converter, self._gamma, self.outbox)
        state_of = converter.state_of if converter and not env.is_atari else None
        self._first_action = int(env.action_space.start)
        self.recorders = [
            EpisodeRecorder(index, self._first_action, self.outbox, self.window, state_of)
            for index in range(env.count)
        ]
        self.observations: Any = None  # the latest, as the loop was given them
        self.is_on = True
        self.count = env.count
        self._samples: deque[Transition] = deque(maxlen=_SAMPLES)
        self._budget = TimeBudget(share=0.002)
        self._before: tuple[Any, int] | None = None
        self.due = 0  # the step at which there is next something to do
        self._next_sample = self._measured_step = self._checkpoint_step = 0
        self._next_window = default_metrics_every(self._total_steps)
        self._sample_every = _LEAST_STEPS_BETWEEN_SAMPLES

    def _next_checkpoint(self) -> float:
        """With no known length, checkpoints grow further apart, so that any length has a few dozen."""
        is_planned = self._checkpoint_step < self._total_steps
        every = math.ceil(self._total_steps / 20) if is_planned else self._checkpoint_step // 8
        return self._checkpoint_step + max(every, _LEAST_STEPS_BETWEEN_CHECKPOINTS)

    def before_step(self) -> None:
        if (self.outbox.step >= self.due or time.monotonic() >= self.streamer.due) and self.is_on:
            try:
                self._prepare()
            except Exception as error:
                self.give_up(error)

    def _prepare(self) -> None:
        step, first, streamer = self.outbox.step, self.recorders[0], self.streamer
        self._before = None  # left by a step that raised
        if step >= self._next_window:  # only now, so that what was logged after the last step is in it
            self._next_window = step + default_metrics_every(max(self._total_steps, step))
            if self._budget.is_due():
                # Samples cost time too, so no more are taken than the next measurement will use.
                self._sample_every = max(
                    _LEAST_STEPS_BETWEEN_SAMPLES, (step - self._measured_step) // _SAMPLES
                )
                self._measured_step = step
                with self._budget.spending():
                    self._measure()
            self.window.close()
            if step >= self._next_checkpoint():
                self._save()
        if (first.is_over and self._env.is_vector) or self.observations is None:
            return  # this step only resets the first environment
        is_drawn = False
        if time.monotonic() >= streamer.due:
            streamer.wait_for_turn()
            is_drawn = streamer.wants_frame()
            streamer.schedule()
        if is_drawn or step >= self._next_sample:
            observation = self._copy_observation()
            self._before = observation, first.steps
            if is_drawn:
                streamer.before(observation, first.length, first.score)
            self._next_sample = step + self._sample_every
        self.due = min(self._next_sample, self._next_window)

    def _copy_observation(self) -> Any:
        """An environment may write its next one into the same array."""
        observation = _first_of(self.observations) if self._env.is_vector else self.observations
        return observation.copy() if type(observation) is np.ndarray else deepcopy(observation)

    def after_step(
        self, action: Any, observations: Any, reward: Any, terminated: Any, truncated: Any
    ) -> None:
        self.observations = observations
        if self.is_on:
            self.outbox.step += self.count
        if self._before:
            (observation, steps), self._before = self._before, None
            try:
                if self._env.is_vector:
                    action, reward, terminated, truncated = action[0], reward[0], terminated[0], truncated[0]
                action = int(as_number(action)) - self._first_action
                transition = Transition(
                    observation,
                    action,
                    as_number(reward),
                    self._copy_observation(),
                    bool(terminated),
                    bool(truncated),
                )
                is_real = self.recorders[0].steps > steps and 0 <= action < len(self._env.actions)
                # After a time limit, a vector environment may show only the next episode's start.
                if is_real and self._q_function and (terminated or not truncated):
                    self._samples.append(transition)
                self.streamer.after(transition if is_real else None)
            except Exception as error:
                self.give_up(error)

    def _measure(self) -> None:
        """The one-step TD error of some of the moves played, by the network as it is now."""
        if not (self._samples and self._q_function):
            return
        observations, actions, rewards, following, terminated, _ = zip(*self._samples, strict=True)
        self._samples.clear()
        with self.outbox.harmlessly("work out Q-values"), np.errstate(all="ignore"):
            q_values, next_q_values = np.split(self._q_function([*observations, *following]).numpy(), 2)
            q = q_values[np.arange(len(actions)), actions]
            y = np.array(rewards) + np.where(terminated, 0, self._gamma * next_q_values.max(1))
            for name, values in (("td_error", np.abs(y - q)), ("q_value", q)):
                if name not in self.window.logged:
                    self.window.add(name, values.tolist())

    def _save(self) -> None:
        self._checkpoint_step = self.outbox.step
        if self._converter:
            with self.outbox.harmlessly("save a checkpoint"):
                self._converter.update()
                self.outbox.add_checkpoint(self._converter.weights())

    def give_up(self, error: Exception) -> None:
        reason = printable(f"The loop could not be followed, and goes on unwatched. {summarize(error)}", 2000)
        self.outbox.warn(reason)
        self.end(Crashed(reason, ""), with_network=False)

    def end(self, how: Ended | Crashed | None, with_network: bool = True) -> None:
        """None only stops recording, for a run that the server no longer takes."""
        was_on, self.is_on = self.is_on, False
        self.streamer.command(Commands())
        if not (was_on and how):
            return
        try:
            self.outbox.step = max(self.outbox.step, self.outbox.last_episode_step)
            if with_network:
                self._measure()
                if self.outbox.step > self._checkpoint_step:
                    self._save()
        finally:  # even after a second Ctrl-C, or the script would wait forever for its end to be sent
            self.window.close()
            self.outbox.end = how
            self.outbox.is_urgent.set()
