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

from qscope.envs.runner import Outcome, Runner
from qscope.errors import InapplicableError
from qscope.learning.exploration import Choice, epsilon_greedy
from qscope.learning.monitoring.actual_return import ReturnComparison, Step
from qscope.learning.networks.approximator import Approximator
from qscope.learning.rng import Purpose, Uniforms
from qscope.protocol.workers.events import EvaluationResult


class PolicyStep(NamedTuple):
    q_values: NDArray[np.float32]
    choice: Choice
    outcome: Outcome


class Actor:
    """ε-greedy actions. The random numbers are derived from the episode's seed and the step."""

    def __init__(self, seed: int, epsilon: float) -> None:
        self._uniforms, self._epsilon = Uniforms(seed, Purpose.EVALUATION, 1), epsilon

    def choose(self, q_values: NDArray[np.float32], runner: Runner) -> Choice:
        uniforms = self._uniforms.row(runner.length).tolist()
        return epsilon_greedy(q_values[None].view, [runner.env.legal_actions()], self._epsilon, uniforms)[0]


def play_episode(
    runner: Runner, approximator: Approximator, seed: int, epsilon: float
) -> Iterator[PolicyStep]:
    runner.reset(seed)
    actor = Actor(seed, epsilon)
    while True:
        q_values = approximator.q_values_now(runner)
        choice = actor.choose(q_values, runner)
        outcome = runner.step(*choice)
        yield PolicyStep(q_values, choice, outcome)
        if outcome.done:
            return


def evaluate(
    runner: Runner,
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
    time_limit = runner.env.max_steps
    comparison = None if gamma is None else ReturnComparison(gamma, time_limit)
    scores, lengths, histories = [], [], set()
    with _without_time_limit(runner):
        for seed in seeds:
            episode, history = play_episode(runner, approximator, seed, epsilon), hashlib.blake2b()
            greedy_steps: list[Step] = []
            steps_wanted = comparison.steps_wanted if comparison else 0
            for played in islice(episode, time_limit):
                if runner.length > most_steps:
                    raise InapplicableError(f"an episode had not ended after {most_steps:,} steps")
                history.update(played.outcome.frame.tobytes() + struct.pack("d", played.outcome.raw_reward))
                if epsilon == 0 and len(greedy_steps) < steps_wanted:
                    greedy_steps.append(_as_step(played))
                yield
            scores.append(runner.score)
            lengths.append(runner.length)
            histories.add(history.digest())
            if not comparison:
                continue
            if epsilon > 0:
                episode = play_episode(runner, approximator, seed, 0)
            try:
                for played in islice(episode, steps_wanted - len(greedy_steps)):
                    greedy_steps.append(_as_step(played))
                    yield
            except Exception:
                if len(greedy_steps) < time_limit:  # past it, an environment need not work
                    raise
            comparison.add(greedy_steps)
    predicted, actual = comparison.means() if comparison else (None, None)
    return EvaluationResult(scores, lengths, predicted, actual, len(histories))


@contextmanager
def _without_time_limit(runner: Runner) -> Iterator[None]:
    """Only the environment itself then ends an episode."""
    before, runner.env.max_steps = runner.env.max_steps, sys.maxsize
    try:
        yield
    finally:
        runner.env.max_steps = before


def _as_step(played: PolicyStep) -> Step:
    return float(played.q_values.max()), played.outcome.reward, played.outcome.terminal
