import tracemalloc
from itertools import islice

import numpy as np
import pytest

from qscope.envs.runner import Runner
from qscope.errors import InapplicableError
from qscope.learning.monitoring.actual_return import ReturnComparison, discounted_returns
from qscope.learning.monitoring.evaluation import evaluate, runners_for
from tests.inspection.helpers import result_of
from tests.learning.helpers import config_of, trained


class Constant:
    """In place of a network: the same Q-values in every state."""

    def __init__(self, *q):
        self._q = np.float32(q)

    def legal_q_values(self, runners):
        return [self._q] * len(runners)


def evaluated(config, policy, episodes=2, epsilon=0, **options):
    return result_of(evaluate([Runner(config)], policy, range(episodes), epsilon, config.gamma, **options))


def test_returns_stop_at_a_lost_life():
    steps = [(99, 1.0, False), (99, 2.0, True), (99, 4.0, False)]
    assert discounted_returns(steps, gamma=0.5) == [1 + 0.5 * 2, 2, 4]


@pytest.mark.parametrize(("q", "epsilon"), [(1000, 0), (-1000, 0.1)])
def test_the_actual_return_owes_nothing_to_the_network(q, epsilon):
    """Never pushing, the car earns −1 for ever: −1 / (1 − 0.99). Its score still ends at the time limit."""
    config = config_of(env="MountainCar-v0", gamma=0.99)
    result = evaluated(config, Constant(q - 1, q, q - 1), epsilon=epsilon)
    assert (result.returns, result.predicted_q) == ([-200, -200], q)
    assert result.actual_return == pytest.approx(-100, rel=0.01)


@pytest.mark.parametrize(
    ("gamma", "env_kwargs", "expected"),
    [
        (1, {"length": 3}, (3 + 2 + 1) / 3),
        (0.5, {"length": 20, "terminates": False}, pytest.approx(2, rel=0.01)),
        (0.9, {"length": 20, "terminates": False}, None),  # it cuts itself off, and 0.9²⁰ is 12%
        (1, {"length": 10**6}, None),
        (0.999, {"length": 10**6}, None),
        (0.9, {"length": 10**6, "raises_at": 32}, None),  # it breaks just past its time limit
    ],
)
def test_a_future_that_cannot_be_observed_gives_no_point(gamma, env_kwargs, expected):
    config = config_of(env="Counter-v0", env_kwargs=env_kwargs, gamma=gamma, max_episode_steps=30)
    result = evaluated(config, Constant(7, 0))
    assert (result.predicted_q, result.actual_return) == (None if expected is None else 7, expected)
    assert result.returns == [min(30, env_kwargs["length"])] * 2


def test_episodes_that_happened_to_end_are_not_compared_alone():
    comparison = ReturnComparison(gamma=0.9, time_limit=5)
    comparison.add([(1, 0, True)])
    comparison.add([(1, 1, False)] * 5)
    assert comparison.means() == (None, None)


@pytest.mark.parametrize(("env", "scores", "distinct"), [("Counter-v0", 1, 1), ("MountainCar-v0", 1, 5)])
def test_episodes_are_told_apart_by_what_happened_and_not_by_score(env, scores, distinct):
    """The counter ignores its random actions. The car starts somewhere else each time."""
    runner = Runner(config_of(env=env))
    result = result_of(evaluate([runner], Constant(*range(len(runner.env.actions))), range(5), epsilon=0.5))
    assert (len(set(result.returns)), result.distinct_episodes) == (scores, distinct)


def test_an_endless_episode_takes_no_more_memory_and_can_be_given_up():
    config = config_of(env="Counter-v0", env_kwargs={"length": 10**7}, max_episode_steps=10**9)
    steps = evaluate(
        [Runner(config, records_actions=False)], Constant(0, 1), range(1), 0, 0.5, most_steps=20_000
    )
    list(islice(steps, 9000))
    tracemalloc.start()
    try:
        list(islice(steps, 7000))
        assert tracemalloc.get_traced_memory()[0] < 7000
    finally:
        tracemalloc.stop()
    with pytest.raises(InapplicableError, match="not ended after 20,000 steps"):
        result_of(steps)


@pytest.mark.parametrize("epsilon", [0, 0.3])
def test_episodes_played_at_once_equal_those_played_in_turn(epsilon):
    config = config_of(env="Taxi-v4", network={"kind": "tabular"}, max_episode_steps=30, gamma=0.5)
    online = trained(config.model_dump()).agent.online
    with runners_for(config, 3) as runners:
        results = [
            result_of(evaluate(each, online, range(7), epsilon, 0.5)) for each in (runners, runners[:1])
        ]
    assert len(runners) == 3
    assert results[0].returns == results[1].returns
    assert results[0].actual_return == pytest.approx(results[1].actual_return)
