"""A world in play: the stack of frames that the agent sees, and the record of the episode so far."""

import zlib
from array import array
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard

from qscope.envs.atari import AtariWorld
from qscope.envs.gym_world import GymWorld
from qscope.envs.registry import family_of, find_spec
from qscope.envs.spaces import as_array
from qscope.envs.world import Frame, World
from qscope.schema.config import RunConfig
from qscope.schema.events import Episode


def make_world(config: RunConfig) -> World:
    spec = find_spec(config.env)
    return AtariWorld(spec.kwargs["game"], config) if family_of(spec) == "atari" else GymWorld(spec, config)


def settings_of(config: RunConfig) -> str:
    """All of a config that a game depends on."""
    return config.model_dump_json(include={"env", "env_kwargs", "observation", "atari", "max_episode_steps"})


class Outcome(NamedTuple):
    frame: Frame
    reward: float  # as the learner sees it: clipped, where the protocol says so
    terminal: bool  # nothing follows that is worth anything, so the target does not bootstrap
    over: bool  # the episode has ended, if only by its time limit
    raw_reward: float


class Bookmark(NamedTuple):
    world: object
    seed: int
    score: float
    frames: tuple[Frame, ...]
    moves: bytes


def moves_of(episode: Episode) -> list[tuple[int, bool]]:
    """Each action, and whether it was exploratory."""
    return [(move // 2, bool(move % 2)) for move in array("H", zstandard.decompress(episode.moves))]


class Game:
    def __init__(self, config: RunConfig, world: World | None = None, *, keeps_moves: bool = True) -> None:
        """Without `keeps_moves` an episode takes no memory however long it is, and cannot be recorded."""
        self.world = world or make_world(config)
        self.settings = settings_of(config)
        self._stack = config.observation.frame_stack
        self._clip_rewards = bool(config.atari and config.atari.clip_rewards)
        self._lives_are_episodes = bool(config.atari and config.atari.terminal_on_life_loss)
        self._moves = array("H")  # twice the action, plus one if it was exploratory
        self._keeps_moves = keeps_moves
        self.length = 0
        self._compressor = zstandard.ZstdCompressor(level=1)

    def reset(self, seed: int) -> Frame:
        frame = self.world.reset(seed)
        self.seed, self.score, self.length = seed, 0.0, 0
        self._frames = deque([frame] * self._stack, maxlen=self._stack)
        del self._moves[:]
        return frame

    def step(self, action: int, explored: bool = False) -> Outcome:
        frame, raw_reward, terminated, truncated, life_lost = self.world.step(action)
        self._frames.append(frame)
        if self._keeps_moves:
            self._moves.append(2 * action + explored)
        self.length += 1
        self.score += raw_reward
        return Outcome(
            frame,
            max(-1.0, min(1.0, raw_reward)) if self._clip_rewards else raw_reward,
            terminated or (life_lost and self._lives_are_episodes),
            terminated or truncated or self.length >= self.world.max_steps,
            raw_reward,
        )

    @property
    def state(self) -> Frame:
        """The latest frames, oldest first. At the start of an episode its first frame fills the stack."""
        return self._frames[0][None] if self._stack == 1 else np.array(self._frames)

    def state_of(self, observation: Any) -> Frame:
        """The state for an observation as the environment gives it, or for a preprocessed stack."""
        if self._stack == 1:
            return self.world.frame_of(observation)[None]
        spec = self.world.frame_spec
        return np.asarray(as_array(observation, (self._stack, *spec.shape), spec.dtype))

    def record(self, step: int) -> Episode:
        moves = self._compressor.compress(self._moves.tobytes())
        return Episode(step, self.score, self.length, self.seed, moves, self._checksum())

    def play_back(self, episode: Episode) -> Iterator[Outcome]:
        """Make a recorded episode's moves again. Afterwards, `repeats` says whether it went the same way."""
        self.reset(episode.seed)
        for move in moves_of(episode):
            outcome = self.step(*move)
            yield outcome
            if outcome.over:
                return

    def bookmark(self) -> Bookmark | None:
        """None where the world cannot be saved."""
        if (world := self.world.bookmark()) is None:
            return None
        return Bookmark(world, self.seed, self.score, tuple(self._frames), self._moves.tobytes())

    def go_to(self, bookmark: Bookmark) -> None:
        """The picture is stale until the next step."""
        self.world.go_to(bookmark.world)
        self.seed, self.score = bookmark.seed, bookmark.score
        self._frames, self._moves = deque(bookmark.frames, self._stack), array("H", bookmark.moves)
        self.length = len(self._moves)

    def repeats(self, episode: Episode) -> bool:
        return (self.length, self.score, self._checksum()) == (
            episode.length,
            episode.score,
            episode.checksum,
        )

    def _checksum(self) -> int:
        return zlib.crc32(self._frames[-1].tobytes())
