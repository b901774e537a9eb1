import pytest

from qscope.learning import schedules
from qscope.learning.planning import plan, plan_fork


@pytest.fixture(scope="module")
def parent():
    """Finished, so that every schedule is spent."""
    return plan({"env": "CartPole-v1", "total_steps": 1000, "replay": {"kind": "prioritized"}}).config


def scheduled(config, step):
    return (
        schedules.learning_rate(config.optimizer, step),
        schedules.exploration_level(config.exploration, step),
        schedules.importance_exponent(config.replay, step),
    )


def fork(parent, **changes):
    return plan_fork(parent, 1000, {"total_steps": 3000, **changes}).config


def test_a_fork_starts_at_the_values_that_were_typed_and_ends_where_its_schedules_do(parent):
    child = fork(parent, optimizer={"lr": 1e-3}, exploration={"start": 0.5}, replay={"beta": 0.25})
    assert scheduled(child, 1000) == (1e-3, 0.5, 0.25)
    assert scheduled(child, 2000) == pytest.approx((1e-3 * (1 + 0.02) / 2, 0.004, 0.625))
    assert scheduled(child, 3000) == pytest.approx((1e-3 * 0.02, 0.004, 1))


def test_a_typed_value_counts_even_when_it_is_the_parents_own(parent):
    assert scheduled(fork(parent, optimizer={"lr": parent.optimizer.lr}), 1000)[0] == parent.optimizer.lr


def test_what_was_not_typed_goes_on_as_in_the_parent(parent):
    assert scheduled(fork(parent, gamma=0.9), 1500) == scheduled(parent, 1500)
    assert scheduled(fork(parent, exploration={"end": 0.2}), 1000)[1] == 0.2


def test_a_typed_length_or_delay_wins(parent):
    child = fork(parent, optimizer={"lr": 1.0, "decay_steps": 100}, exploration={"start": 0.5, "delay": 0})
    assert scheduled(child, 1000)[:2] == (1.0, 0.004)
    assert scheduled(child, 1100)[0] == pytest.approx(0.02)
