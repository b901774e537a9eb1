"""Recording the episodes of one copy of a user's environment, so that the server can play them again."""

import zlib
from array import array
from collections.abc import Callable
from typing import Any

import zstandard

from qscope.envs.base import Observation
from qscope.protocol.workers.events import Episode
from qscope.watching.metrics import MetricWindow
from qscope.watching.outbox import Outbox

Start = tuple[int, str | None]  # a seed, or else 0 and the generator's state

_MOST_MOVES = 1_000_000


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
        self.length = self.steps = 0
        self.begin(None, None)

    def begin(self, observation: Any, start: Start | None) -> None:
        self.observation, self._start = observation, start if self._state_of else None
        self.score, self.length, self.is_over = 0.0, 0, False
        self._moves = array("H")

    def add(self, action: Any, reward: Any, observation: Any) -> None:
        if type(reward) is not float:
            reward = float(reward.item() if hasattr(reward, "item") else reward)
        self._rewards.append(reward)
        self.observation = observation
        self.score += reward
        self.length += 1
        self.steps += 1
        if self._start:
            index = (action.item() if hasattr(action, "item") else action) - self._first_action
            if 0 <= index < 2**15 and self.length <= _MOST_MOVES:
                self._moves.append(2 * int(index))
            else:
                self._start = None

    def end(self, in_step: bool = True) -> None:
        """`in_step` is false for an episode that a reset cuts short, after its last step was counted."""
        if self.length and not self.is_over:
            step = self._outbox.step + (self._env_index + 1) * in_step
            episode = Episode(step, self.score, self.length, 0, b"", 0)
            if self._start and self._state_of:
                moves = self._compressor.compress(self._moves.tobytes())
                checksum = zlib.crc32(self._state_of(self.observation)[-1].tobytes())
                episode = Episode(
                    step, self.score, self.length, self._start[0], moves, checksum, self._start[1]
                )
            self._outbox.add_episode(episode)
            self._window.add("episode_return", (self.score,))
            self._window.add("episode_length", (self.length,))
        self.is_over = True
