"""Playing a network with no learning."""

import hashlib
import math
import struct
import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qscope.envs.game import Game, Outcome
from qscope.learning.actual_return import ReturnComparison, Step
from qscope.learning.chance import Purpose, Uniforms
from qscope.learning.exploration import Move, epsilon_greedy
from qscope.learning.networks.approximator import Approximator
from qscope.schema.events import EvaluationResult
from qscope.schema.inspection.parts import InapplicableError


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


def evaluate(
    game: Game,
    approximator: Approximator,
    seeds: range,
    epsilon: float,
    gamma: float | None = None,
    most_steps: float = math.inf,
) -> Generator[None, None, EvaluationResult]:
    """Score one episode for each seed, yielding after each action so that the caller can do other work.

    With `gamma`, also hold max Q against the return that followed. That needs greedy play: against ε-greedy
    returns even the exact Q* would look too high. An episode longer than `most_steps` is an error.
    """
    time_limit = game.world.max_steps
    comparison = None if gamma is None else ReturnComparison(gamma, time_limit)
    scores, lengths, histories = [], [], set()
    with _without_time_limit(game):
        for seed in seeds:
            turns, history = play_episode(game, approximator, seed, epsilon), hashlib.blake2b()
            greedy_steps: list[Step] = []
            steps_wanted = comparison.steps_wanted if comparison else 0
            for turn in islice(turns, time_limit):
                if game.length > most_steps:
                    raise InapplicableError(f"an episode had not ended after {most_steps:,} steps")
                history.update(turn.outcome.frame.tobytes() + struct.pack("d", turn.outcome.raw_reward))
                if epsilon == 0 and len(greedy_steps) < steps_wanted:
                    greedy_steps.append(_as_step(turn))
                yield
            scores.append(game.score)
            lengths.append(game.length)
            histories.add(history.digest())
            if not comparison:
                continue
            if epsilon > 0:
                turns = play_episode(game, approximator, seed, 0)
            try:
                for turn in islice(turns, steps_wanted - len(greedy_steps)):
                    greedy_steps.append(_as_step(turn))
                    yield
            except Exception:
                if len(greedy_steps) < time_limit:  # past it, an environment need not work
                    raise
            comparison.add(greedy_steps)
    predicted, actual = comparison.means() if comparison else (None, None)
    return EvaluationResult(scores, lengths, predicted, actual, len(histories))


@contextmanager
def _without_time_limit(game: Game) -> Iterator[None]:
    """Only the environment itself then ends an episode."""
    before, game.world.max_steps = game.world.max_steps, sys.maxsize
    try:
        yield
    finally:
        game.world.max_steps = before


def _as_step(turn: Turn) -> Step:
    return float(turn.q_values.max()), turn.outcome.reward, turn.outcome.terminal
