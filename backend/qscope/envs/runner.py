"""Runs one environment's episodes, keeping the frame stack and a record of the episode so far."""

import zlib
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from qscope.config.run import RunConfig
from qscope.envs.adapter.flat import as_array
from qscope.envs.adapter.info import EpisodeInfo
from qscope.envs.atari import AtariEnv
from qscope.envs.base import Env, Mask, Observation
from qscope.envs.gym_env import GymEnv
from qscope.envs.registry import family_of, find_spec
from qscope.protocol.workers.events import Episode


def make_env(config: RunConfig) -> Env:
    spec = find_spec(config.env)
    return AtariEnv(spec.kwargs["game"], config) if family_of(spec) == "atari" else GymEnv(spec, config)


def settings_of(config: RunConfig) -> str:
    """All of a config that an environment depends on."""
    return config.model_dump_json(
        include={"env", "env_kwargs", "wrappers", "observation", "actions", "atari", "max_episode_steps"}
    )


class Outcome(NamedTuple):
    frame: Observation
    reward: float  # as the learner sees it: clipped, where the protocol says so
    terminal: bool  # nothing follows that is worth anything, so the target does not bootstrap
    done: bool  # the episode has ended, if only by its time limit
    raw_reward: float
    mask: Mask | None = None  # the actions that are legal next


class Bookmark(NamedTuple):
    env: object
    seed: int
    score: float
    frames: tuple[Observation, ...]
    moves: bytes


def choices_of(episode: Episode) -> list[tuple[int, bool]]:
    """Each action, and whether it was exploratory."""
    return [(move // 2, bool(move % 2)) for move in array("H", zstandard.decompress(episode.moves))]


class Runner:
    def __init__(self, config: RunConfig, env: Env | None = None, *, records_actions: bool = True) -> None:
        """Without `records_actions` an episode takes no memory however long it is, and cannot be recorded."""
        self.env = env or make_env(config)
        self.settings = settings_of(config)
        self._stack = config.observation.frame_stack
        self._clip_rewards = bool(config.atari and config.atari.clip_rewards)
        self._lives_are_episodes = bool(config.atari and config.atari.terminal_on_life_loss)
        self._moves = array("H")  # twice the action, plus one if it was exploratory
        self._records_actions = records_actions
        self.length, self.info = 0, EpisodeInfo()
        self._compressor = zstandard.ZstdCompressor(level=1)

    def reset(self, seed: int, rng_state: str | None = None) -> Observation:
        frame = self.env.reset_from(rng_state) if rng_state else self.env.reset(seed)
        self.seed, self.score, self.length = seed, 0.0, 0
        self.frames = deque([frame] * self._stack, maxlen=self._stack)
        del self._moves[:]
        self.info = EpisodeInfo()
        return frame

    def step(self, action: int, explored: bool = False) -> Outcome:
        frame, raw_reward, terminated, truncated, life_lost = self.env.step(action)
        self.frames.append(frame)
        if self._records_actions:
            self._moves.append(2 * action + explored)
        self.length += 1
        self.score += raw_reward
        if self.env.info:
            self.info.add(self.env.info)
        return Outcome(
            frame,
            max(-1.0, min(1.0, raw_reward)) if self._clip_rewards else raw_reward,
            terminated or (life_lost and self._lives_are_episodes),
            terminated or truncated or self.length >= self.env.max_steps,
            raw_reward,
            self.env.mask,
        )

    @property
    def state(self) -> Observation:
        """The latest frames, oldest first. At the start of an episode its first frame fills the stack."""
        return self.frames[0][None] if self._stack == 1 else np.array(self.frames)

    def state_of(self, observation: Any) -> Observation:
        """The state for an observation as the environment gives it, or for a preprocessed stack."""
        if self._stack == 1:
            return self.env.frame_of(observation)[None]
        spec = self.env.observation_spec
        return np.asarray(as_array(observation, (self._stack, *spec.shape), spec.dtype))

    def record(self, step: int) -> Episode:
        moves = self._compressor.compress(self._moves.tobytes())
        return Episode(step, self.score, self.length, self.seed, moves, self._checksum())

    def play_back(self, episode: Episode) -> Iterator[Outcome]:
        """Take a recorded episode's actions again. `repeats` then says whether it went the same way."""
        self.reset(episode.seed, episode.rng_state)
        for move in choices_of(episode):
            outcome = self.step(*move)
            yield outcome
            if outcome.done:
                return

    def bookmark(self) -> Bookmark | None:
        """None where the environment cannot be saved."""
        if (env := self.env.bookmark()) is None:
            return None
        return Bookmark(env, self.seed, self.score, tuple(self.frames), self._moves.tobytes())

    def go_to(self, bookmark: Bookmark) -> None:
        """The picture is stale until the next step."""
        self.env.go_to(bookmark.env)
        self.seed, self.score = bookmark.seed, bookmark.score
        self.frames, self._moves = deque(bookmark.frames, self._stack), array("H", bookmark.moves)
        self.length = len(self._moves)

    def repeats(self, episode: Episode) -> bool:
        recorded = episode.length, episode.score, episode.checksum
        return (self.length, self.score, self._checksum()) == recorded

    def _checksum(self) -> int:
        return zlib.crc32(self.frames[-1].tobytes())


def states_of(runners: Sequence[Runner]) -> Observation:
    if len(runners) == 1:
        return runners[0].state[None]
    frames = np.array([frame for runner in runners for frame in runner.frames])
    return frames.reshape(len(runners), -1, *frames.shape[1:])


def mask_illegal(q_values: NDArray[np.float32], runners: Sequence[Runner]) -> NDArray[np.float32]:
    """A row for each runner, with −∞ for its illegal actions."""
    if runners[0].env.mask is None:
        return q_values
    return np.where(np.array([runner.env.mask for runner in runners]), q_values, -np.inf)
