"""A game in which the moves are the network's, a person's, or those of a recorded episode."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from qscope.envs.game import Game
from qscope.envs.reel import Reel
from qscope.learning.evaluation import Actor, Turn
from qscope.learning.networks.approximator import Approximator
from qscope.schema.events import Episode
from qscope.schema.inspection.moments import Rating


class Sitting:
    """One episode, which starts from a seed or follows a record. The network rates each state once."""

    def __init__(self, game: Game, approximator: Approximator, start: Episode | int, epsilon: float) -> None:
        self.game, self._approximator = game, approximator
        self.reel = Reel(game, start) if isinstance(start, Episode) else None
        self._seed = start.seed if isinstance(start, Episode) else start
        self._actor = Actor(self._seed, epsilon)
        self._begin()

    def _begin(self) -> None:
        if not self.reel:
            self.game.reset(self._seed)
        self.is_over = False
        self._persons_moves = self._agreed = 0
        self.reconsider()

    def reconsider(self) -> None:
        """The state or the weights have changed."""
        self._q_values: NDArray[np.float32] | None = None

    @property
    def q_values(self) -> NDArray[np.float32]:
        if self._q_values is None:
            self._q_values = self._approximator.q_values(self.game.state[None])[0]
        return self._q_values

    def move(self, action: int | None = None) -> Turn:
        """`action` is a person's, which a recorded episode ignores."""
        q_values = self.q_values
        if self.reel:
            move, outcome = self.reel.next_move, self.reel.step()
        else:
            move = self._actor.choose(q_values, self.game.length) if action is None else (action, False)
            outcome = self.game.step(*move)
        self.is_over = outcome.over
        self.reconsider()
        return Turn(q_values, move, outcome)

    def skip(self) -> None:
        """Make a move that nobody looks at. A recorded one needs no network."""
        if self.reel:
            self.is_over = self.reel.step().over
            self.reconsider()
        else:
            self.move()

    @property
    def has_strayed(self) -> bool:
        """Whether a recorded episode has ended in another way than its record says."""
        return bool(self.reel and self.is_over and not self.game.repeats(self.reel.episode))

    def rate(self, turn: Turn) -> Rating:
        """For each of a person's moves."""
        chosen = turn.q_values[turn.move[0]]
        rank = 1 + int((turn.q_values > chosen).sum())
        self._persons_moves += 1
        self._agreed += rank == 1
        regret = float(turn.q_values.max() - chosen)
        return Rating(regret=regret, rank=rank, moves=self._persons_moves, agreed=self._agreed)

    def wind_to(self, move: int) -> Iterator[None]:
        """Stop just before a move, unless the game ends first. It yields as it goes."""
        if self.reel:
            yield from self.reel.wind_to(move)
            self.is_over = self.reel.is_over
            self.reconsider()
            return
        if move < self.game.length or self.is_over:
            self._begin()
        while self.game.length < move and not self.is_over:
            self.move()
            yield
