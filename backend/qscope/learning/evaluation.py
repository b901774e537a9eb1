"""Playing a network with no learning."""

from collections.abc import Generator, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qscope.envs.game import Game, Outcome
from qscope.learning.chance import Purpose, Uniforms
from qscope.learning.exploration import Move, epsilon_greedy
from qscope.learning.networks.approximator import Approximator
from qscope.schema.events import EvaluationResult

_MOST_BIAS_STEPS = 2000  # greedy play can loop for ever; past this the return is bootstrapped


class Turn(NamedTuple):
    q_values: NDArray[np.float32]
    move: Move
    outcome: Outcome


class Actor:
    """ε-greedy moves. Their chance depends only on the episode's seed and the number of the move."""

    def __init__(self, seed: int, epsilon: float) -> None:
        self._chances, self._epsilon = Uniforms(seed, Purpose.EVALUATION, 1), epsilon

    def choose(self, q_values: NDArray[np.float32], index: int) -> Move:
        chances = self._chances.row(index).tolist()
        return epsilon_greedy(q_values[None].view, len(q_values), self._epsilon, chances)[0]


def play_episode(game: Game, approximator: Approximator, seed: int, epsilon: float) -> Iterator[Turn]:
    game.reset(seed)
    actor = Actor(seed, epsilon)
    while True:
        q_values = approximator.q_values(game.state[None])[0]
        move = actor.choose(q_values, game.length)
        outcome = game.step(*move)
        yield Turn(q_values, move, outcome)
        if outcome.over:
            return


def discounted_returns(steps: list[tuple[float, bool]], gamma: float, tail: float) -> list[float]:
    """What followed each step, from each (reward, terminal). `tail` is the value of the last state."""
    returns = []
    for reward, terminal in reversed(steps):
        tail = reward + (0.0 if terminal else gamma * tail)
        returns.append(tail)
    return returns[::-1]


def evaluate(
    game: Game, approximator: Approximator, seeds: range, epsilon: float, gamma: float | None = None
) -> Generator[None, None, EvaluationResult]:
    """Score one episode for each seed, yielding after each move so that the caller can do other work.

    With `gamma`, also hold max Q against the return that followed. That needs greedy play: against ε-greedy
    returns even the exact Q* would look too high.
    """
    scores, lengths = [], []
    predicted: list[float] = []
    actual: list[float] = []
    for seed in seeds:
        turns: list[Turn] = []
        for turn in play_episode(game, approximator, seed, epsilon):
            if gamma is not None and epsilon == 0 and len(turns) <= _MOST_BIAS_STEPS:
                turns.append(turn)
            yield
        scores.append(game.score)
        lengths.append(game.length)
        if gamma is None:
            continue
        if epsilon > 0:
            for turn in islice(play_episode(game, approximator, seed, 0), _MOST_BIAS_STEPS + 1):
                turns.append(turn)
                yield
        is_cut_short = len(turns) > _MOST_BIAS_STEPS
        tail = float(turns.pop().q_values.max()) if is_cut_short else approximator.value(game.state)
        predicted += [float(turn.q_values[turn.move[0]]) for turn in turns]
        actual += discounted_returns([(t.outcome.reward, t.outcome.terminal) for t in turns], gamma, tail)
    if not predicted:
        return EvaluationResult(scores, lengths)
    return EvaluationResult(scores, lengths, float(np.mean(predicted)), float(np.mean(actual)))
