"""Recording the episodes of one copy of a user's environment, so that the server can play them again."""

import zlib
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
import zstandard

from qscope.envs.base import Observation
from qscope.protocol.workers.events import Episode
from qscope.watching.metrics import MetricWindow
from qscope.watching.outbox import Outbox

Start = tuple[int, str | None]  # a seed, or else 0 and the generator's state

_MOST_MOVES = 1_000_000
_INTEGERS = (np.int64, int)


def as_number(value: Any) -> float:
    """Also of an array or a tensor with one element. `item` is slow on NumPy's scalars."""
    return float(value if isinstance(value, np.generic) or not hasattr(value, "item") else value.item())


class EpisodeRecorder:
    def __init__(
        self,
        env_index: int,
        first_action: int,
        outbox: Outbox,
        window: MetricWindow,
        state_of: Callable[[Any], Observation] | None,
    ) -> None:
        """Without `state_of` the server could not replay an episode, and only its score is kept."""
        self._env_index, self._first_action, self._state_of = env_index, first_action, state_of
        self._outbox, self._window, self._rewards = outbox, window, window.rewards
        self._compressor = zstandard.ZstdCompressor(level=1)
        self.length = self._earlier_steps = 0
        self.begin(None, None)

    @property
    def steps(self) -> int:
        return self._earlier_steps + self.length

    def begin(self, observation: Any, start: Start | None) -> None:
        self._earlier_steps += self.length
        self.observation, self._start = observation, start if self._state_of else None
        self.score, self.length, self.is_over = 0.0, 0, False
        self._moves = array("H")

    def add(self, action: Any, reward: Any, observation: Any) -> None:
        if type(reward) is not float:
            reward = as_number(reward)
        self._rewards.append(reward)
        self.observation = observation
        self.score += reward
        self.length += 1
        if self._start:
            index = int(action if type(action) in _INTEGERS else as_number(action)) - self._first_action
            if 0 <= index < 2**15 and self.length <= _MOST_MOVES:
                self._moves.append(2 * index)
            else:
                self._start = None

    def end(self, in_step: bool = True) -> None:
        """`in_step` is false for an episode that a reset cuts short, after its last step was counted."""
        if self.length and not self.is_over:
            step = self._outbox.step + (self._env_index + 1) * in_step
            (seed, rng_state), moves, checksum = self._start or (0, None), b"", 0
            if self._start and self._state_of:
                moves = self._compressor.compress(self._moves.tobytes())
                checksum = zlib.crc32(self._state_of(self.observation)[-1].tobytes())
            self._outbox.add_episode(Episode(step, self.score, self.length, seed, moves, checksum, rng_state))
            self._window.scores.append(self.score)
            self._window.lengths.append(self.length)
        self.is_over = True
