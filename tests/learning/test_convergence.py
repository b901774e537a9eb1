"""Learning, on problems whose answer is known."""

import numpy as np
import pytest

from qscope.envs.runner import Runner
from qscope.learning.monitoring.evaluation import evaluate
from tests.learning.helpers import trained
from tests.toys import Loop

TOLERANCE = 0.05  # the Q* of Loop runs from 0.5 to 2

BASE = {
    "env": "Loop-v0",
    "preset": "plain",
    "device": "cpu",
    "gamma": 0.8,
    "total_steps": 2000,
    "learning_starts": 50,
    "train_every": 1,
    "batch_size": 16,
    "network": {"kind": "mlp", "hidden": [32]},
    "optimizer": {"kind": "adam", "lr": 0.01, "schedule": "linear"},
    "target": {"kind": "hard", "every": 40},
    "exploration": {"end": 0.7},
}
NO_REPLAY, NO_TARGET = {"replay": {"kind": "none"}}, {"target": {"kind": "none"}}
VARIANTS = {
    "dqn": {},
    "table": {"network": {"kind": "tabular"}, "optimizer": {"kind": "sgd", "lr": 0.5}},
    "linear": {"network": {"kind": "linear"}, "optimizer": {"lr": 0.03}},
    "custom": {"network": {"kind": "custom", "name": "plain"}},
    **{name: {"network": {"activation": name}} for name in ("leaky_relu", "elu", "tanh", "sigmoid")},
    "dueling": {"network": {"dueling": True}},
    "shared bias": {"network": {"shared_bias": True}},
    "sgd": {"optimizer": {"kind": "sgd", "lr": 0.2}},
    "rmsprop": {"optimizer": {"kind": "rmsprop", "lr": 0.003}},
    "1/t": {"optimizer": {"schedule": "inverse", "final_fraction": 0.1}},
    "huber, clipped": {"loss": "huber", "max_grad_norm": 0.1},
    "naive": NO_REPLAY | NO_TARGET,
    "replay alone": NO_TARGET,
    "target alone": NO_REPLAY,
    "soft": {"target": {"kind": "soft", "tau": 0.05}},
    "double": {"double": True},
    "prioritised": {"replay": {"kind": "prioritized"}},
    "softmax": {"exploration": {"kind": "softmax", "end": 1}},
    "several environments": {"num_envs": 4},
}


def q_table(training, states):
    return training.agent.online.q_values(np.eye(states, dtype=np.uint8)[:, None])


@pytest.mark.parametrize("name", VARIANTS)
def test_every_one_step_variant_finds_q_star(name):
    np.testing.assert_allclose(
        q_table(trained(BASE, **VARIANTS[name]), 3), Loop.optimal_q(0.8), atol=TOLERANCE
    )


@pytest.mark.slow
def test_dqn_overestimates_and_double_dqn_less_so():
    noisy = {
        "env": "Casino-v0",
        "gamma": 1,
        "total_steps": 3000,
        "batch_size": 8,
        "network": {"kind": "tabular"},
        "optimizer": {"kind": "sgd", "lr": 1, "schedule": "constant"},
        "target": {"every": 100},
        "exploration": {"end": 1},
    }
    single, double = (
        np.mean([q_table(trained(BASE, **noisy, double=double, seed=seed), 2)[0] for seed in range(3)])
        for double in (False, True)
    )
    assert single > 0.4  # Q* is 0
    assert double < 0.7 * single


@pytest.mark.parametrize("epsilon", [0, 0.5])
def test_q_star_is_not_seen_as_overestimating(epsilon):
    training = trained(BASE, **VARIANTS["table"])
    playing = evaluate([Runner(training.config)], training.agent.online, range(10), epsilon, gamma=0.8)
    with pytest.raises(StopIteration) as finished:
        while True:
            next(playing)
    result = finished.value.value
    assert len(result.returns) == 10
    assert result.predicted_q > 1.4
    assert result.predicted_q == pytest.approx(
        result.actual_return, rel=0.01
    )  # rewards past γᵏ = 1% go unseen
