import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qscope.learning.replay import ring as ring_module
from qscope.learning.replay.sum_tree import SumTree
from qscope.learning.training import Training
from tests.learning.helpers import advance, config_of, quickly


@quickly
@given(st.integers(0, 2**32), st.sampled_from([1, 7, 5000, 70_000]), st.booleans())
def test_sum_tree_agrees_with_a_running_total(seed, size, wild):
    rng = np.random.default_rng(seed)
    tree, weights = SumTree(size, torch.device("cpu")), np.zeros(size)
    for _ in range(4):
        slots = np.unique(rng.integers(size, size=200))
        new = 10 ** rng.uniform(-12, 12, len(slots)) if wild else rng.integers(1, 9, len(slots))
        weights[slots] = new * (rng.random(len(slots)) < 0.7)
        weights[slots[0]] = 1
        tree.set(torch.from_numpy(slots), torch.from_numpy(weights[slots]))
        fractions = np.r_[0, rng.random(50), 1]
        found = tree.find(torch.from_numpy(fractions)).numpy()
        assert (weights[found] > 0).all()
        running = weights.cumsum()
        expected = np.searchsorted(running, fractions[1:-1] * running[-1], side="right")
        np.testing.assert_array_equal(found[1:-1], expected)


def prioritized(errors, **replay):
    """A sampler over one transition for each error, not yet trained on."""
    replay = {"kind": "prioritized", "alpha": 0.5, "beta": 0.5, "beta_steps": 100, "eps": 1e-12} | replay
    training = Training(config_of(env="Counter-v0", replay=replay, batch_size=8, learning_starts=999))
    advance(training, len(errors))
    training.sampler.prepare(0, 0)
    training.sampler.update_priorities(torch.arange(len(errors)), torch.tensor(errors))
    return training


@pytest.mark.parametrize(("step", "beta"), [(0, 0.5), (50, 0.75), (100, 1)])
def test_priorities_and_importance_weights(step, beta):
    sampler = prioritized([1.0, -9.0, 16.0]).sampler  # α = ½ gives priorities 1, 3 and 4, out of 8
    sampler.prepare(step, 0)
    slots, shares = sampler.draw()
    assert slots.tolist() == [0, 1, 1, 1, 2, 2, 2, 2]  # one draw from each eighth
    assert (shares.flatten() * 8).tolist() == pytest.approx([1] + [3**-beta] * 3 + [4**-beta] * 4)


def test_a_new_transition_gets_the_largest_priority_ever_seen():
    training = prioritized([1.0, 25.0])
    training.sampler.update_priorities(torch.tensor([1]), torch.tensor([4.0]))
    advance(training, 1)
    training.sampler.prepare(0, 0)
    assert training.sampler.tree.leaves[:4].tolist() == pytest.approx([1, 2, 5, 0])


def test_zero_stays_drawable_and_nan_leaves_the_tree_finite():
    sampler = prioritized([0.0, math.nan, math.inf]).sampler
    assert sampler.tree.leaves.isfinite().all()
    assert sampler.tree.find(torch.zeros(1, dtype=torch.float64)).item() == 0
    assert sampler.draw()[1].isfinite().all()


@pytest.mark.parametrize("train_every", [1, 7, 14, 50])
def test_exactly_the_live_transitions_have_priority(monkeypatch, train_every):
    monkeypatch.setattr(ring_module, "_MOST_CHUNK_ROWS", 2)
    replay = {"kind": "prioritized", "capacity": 10}
    training = Training(config_of(replay=replay, train_every=train_every, learning_starts=0, total_steps=150))
    for step in training.run():
        if step.updates:
            expected = sorted(
                number % training.replay_buffer.transitions.size for number in training.replay_buffer.live()
            )
            assert training.sampler.tree.leaves.nonzero().flatten().tolist() == expected
