"""Playing a network with no learning."""

from collections.abc import Generator, Iterator
from itertools import count, islice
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


def play_episode(game: Game, approximator: Approximator, seed: int, epsilon: float) -> Iterator[Turn]:
    """The episode is begun at once, and each turn is played when it is asked for."""
    game.reset(seed)
    return _turns(game, approximator, Uniforms(seed, Purpose.EVALUATION, 1), epsilon)


def _turns(game: Game, approximator: Approximator, chances: Uniforms, epsilon: float) -> Iterator[Turn]:
    for index in count():
        q = approximator.q_values(game.state[None])
        (move,) = epsilon_greedy(q.view, q.shape[1], epsilon, chances.row(index).tolist())
        outcome = game.step(*move)
        yield Turn(q[0], move, outcome)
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
