"""Playing a network with no learning."""

import hashlib
import math
import struct
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qscope.config.run import RunConfig
from qscope.envs.registry import family_of, find_spec
from qscope.envs.runner import Outcome, Runner, make_env
from qscope.errors import InapplicableError
from qscope.learning.exploration import Choice, epsilon_greedy
from qscope.learning.monitoring.actual_return import ReturnComparison, Step
from qscope.learning.networks.approximator import Approximator
from qscope.learning.rng import Purpose, Uniforms
from qscope.protocol.workers.events import EvaluationResult

_MOST_AT_ONCE = 10


class PolicyStep(NamedTuple):
    q_values: NDArray[np.float32]
    choice: Choice
    outcome: Outcome


class Actor:
    """ε-greedy actions. The random numbers are derived from the episode's seed and the step."""

    def __init__(self, seed: int, epsilon: float) -> None:
        self._uniforms, self.epsilon = Uniforms(seed, Purpose.EVALUATION, 1), epsilon

    def choose(self, q_values: NDArray[np.float32], runner: Runner) -> Choice:
        if not self.epsilon:
            return int(q_values.argmax()), False
        uniforms = self._uniforms.row(runner.length).tolist()
        return epsilon_greedy(q_values[None].view, [runner.env.legal_actions()], self.epsilon, uniforms)[0]


# An episode in progress. It yields whenever it needs the Q-values of its runner's state, and is sent them.
Playing = Generator[None, NDArray[np.float32], None]


class _Scorer:
    """Plays an evaluation's episodes, on any number of runners at once."""

    def __init__(
        self, seeds: range, epsilon: float, comparison: ReturnComparison | None, most_steps: float
    ) -> None:
        self._seeds, self._epsilon, self._most_steps = iter(seeds), epsilon, most_steps
        self._comparison = comparison
        self.results: dict[int, tuple[float, bytes]] = {}  # by seed: the score, and a hash of the episode

    def play(self, runner: Runner) -> Playing:
        """Take seeds until none is left."""
        time_limit = runner.env.max_steps
        with _without_time_limit(runner):
            for seed in self._seeds:
                yield from self._score(runner, seed, time_limit)

    def _score(self, runner: Runner, seed: int, time_limit: int) -> Playing:
        steps_wanted = self._comparison.steps_wanted if self._comparison else 0
        greedy_steps: list[Step] = []
        history, is_done = hashlib.blake2b(), False

        def step(q_values: NDArray[np.float32], actor: Actor) -> Outcome:
            outcome = runner.step(*actor.choose(q_values, runner))
            if not actor.epsilon and len(greedy_steps) < steps_wanted:
                greedy_steps.append((float(q_values.max()), outcome.reward, outcome.terminal))
            return outcome

        runner.reset(seed)
        actor = Actor(seed, self._epsilon)
        while not is_done and runner.length < time_limit:
            outcome = step((yield), actor)
            if runner.length > self._most_steps:
                raise InapplicableError(f"an episode had not ended after {self._most_steps:,} steps")
            history.update(outcome.frame.tobytes() + struct.pack("d", outcome.raw_reward))
            is_done = outcome.done
        self.results[seed] = runner.score, history.digest()
        if not self._comparison:
            return

        if self._epsilon:
            runner.reset(seed)
            actor, is_done = Actor(seed, 0), False
        while not is_done and len(greedy_steps) < steps_wanted:
            q_values = yield
            try:
                is_done = step(q_values, actor).done
            except Exception:
                if len(greedy_steps) < time_limit:  # past it, an environment need not work
                    raise
                break
        self._comparison.add(greedy_steps)


def evaluate(
    runners: Sequence[Runner],
    approximator: Approximator,
    seeds: range,
    epsilon: float,
    gamma: float | None = None,
    most_steps: float = math.inf,
) -> Generator[None, None, EvaluationResult]:
    """Score one episode for each seed, with one forward pass for all the runners.

    It yields after each round of actions, so that the caller can do other work.
    With `gamma`, also hold max Q against the return that followed. That needs greedy play: against ε-greedy
    returns even the exact Q* would look too high. An episode longer than `most_steps` is an error.
    """
    comparison = None if gamma is None else ReturnComparison(gamma, runners[0].env.max_steps)
    scorer = _Scorer(seeds, epsilon, comparison, most_steps)
    playing = {runner: scorer.play(runner) for runner in runners}
    rows: Iterable[Any] = [None] * len(playing)  # a generator is started by sending it None
    while playing:
        for (runner, episode), q_values in zip(list(playing.items()), rows, strict=True):
            try:
                episode.send(q_values)
            except StopIteration:
                del playing[runner]
        yield
        rows = approximator.legal_q_values(list(playing)) if playing else []
    scores, histories = zip(*(scorer.results[seed] for seed in seeds), strict=True)
    predicted, actual = comparison.means() if comparison else (None, None)
    return EvaluationResult(list(scores), predicted, actual, len(set(histories)))


@contextmanager
def runners_for(config: RunConfig, episodes: int) -> Iterator[list[Runner]]:
    """Copies of a user's environment may share state, so several are made only where the run has several."""
    can_copy = config.num_envs > 1 or family_of(find_spec(config.env)) != "custom"
    with ExitStack() as stack:
        count = min(episodes, _MOST_AT_ONCE) if can_copy else 1
        envs = (stack.enter_context(closing(make_env(config))) for _ in range(count))
        yield [Runner(config, env, records_actions=False) for env in envs]


@contextmanager
def _without_time_limit(runner: Runner) -> Iterator[None]:
    """Only the environment itself then ends an episode."""
    before, runner.env.max_steps = runner.env.max_steps, sys.maxsize
    try:
        yield
    finally:
        runner.env.max_steps = before
