"""One move as viewers get it: the picture from before it, and what the agent thought."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qscope.envs.game import Game, Outcome
from qscope.envs.pictures import encode
from qscope.learning.exploration import Move
from qscope.learning.networks.approximator import Approximator
from qscope.schema.stream import FrameHeader, pack_frame

MOST_FRAMES_PER_SECOND = 60


@dataclass(frozen=True)
class Scene:
    """A game just before a move."""

    step: int
    picture: bytes
    q_values: NDArray[np.float32]
    episode_step: int
    score: float

    @staticmethod
    def of(game: Game, approximator: Approximator, step: int) -> "Scene":
        q_values = approximator.q_values(game.state[None])[0]
        return Scene(step, encode(game.world.render()), q_values, game.length, game.score)

    def frame(self, move: Move, outcome: Outcome, gamma: float, next_value: float | None) -> bytes:
        """`next_value` is max Q of the state that followed, where that is still known."""
        action, explored = move
        future = 0.0 if outcome.terminal else next_value
        td_error = None if future is None else outcome.reward + gamma * future - float(self.q_values[action])
        header = FrameHeader(
            step=self.step,
            q_values=self.q_values.tolist(),
            action=action,
            explored=explored,
            reward=outcome.raw_reward,
            episode_step=self.episode_step,
            score=self.score + outcome.raw_reward,
            td_error=td_error,
            done=outcome.over,
        )
        return pack_frame(header, self.picture)
