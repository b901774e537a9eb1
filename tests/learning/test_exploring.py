"""Noisy layers, held actions and patience."""

from itertools import groupby, islice

import numpy as np
import pytest
import torch
from torch import nn

from qscope.learning.holding import Holding
from qscope.learning.networks.noisy import Noise
from qscope.learning.rng import Purpose
from qscope.learning.training import Training
from tests.learning.helpers import advance, config_of, reopened, trained

NOISY = {"exploration": {"kind": "noisy"}}


def test_noise_is_the_outer_product_of_two_vectors_and_is_off_unless_asked_for():
    layer = Training(config_of(**NOISY)).agent.online.network.dense1
    assert layer.weight_sigma.unique() == 0.5 / 2  # σ₀ over the root of 4 inputs
    noise, x = Noise(nn.Sequential(layer), 0, Purpose.ACTING_NOISE), torch.rand(3, 4)
    noise.draw(7)
    with noise:
        (over_inputs,), (over_outputs,) = layer.noise
        weight, bias = layer.weight + over_outputs.outer(over_inputs) / 4, layer.bias + over_outputs / 4
        torch.testing.assert_close(layer(x), x @ weight.T + bias)
    torch.testing.assert_close(layer(x), x @ layer.weight.T + layer.bias)


def test_a_noisy_agent_explores_learns_its_noise_and_says_which_actions_it_changed():
    training, explored = Training(config_of(**NOISY, total_steps=200)), 0
    advance(training, 1)
    steps = training.run()
    while training.step < 200:
        greedy = training.agent.online.q_values_now(training.runners[0]).argmax()
        action, was_explored = next(steps).choice
        assert was_explored == (action != greedy)
        explored += was_explored
    assert 10 < explored < 190
    assert len(training.agent.online.network.head.weight_sigma.unique()) > 1


def test_holds_last_n_steps_with_a_chance_of_one_over_n_squared():
    holding, legal = Holding(seed=0, longest=3, num_envs=1), [range(10**6)]
    actions = [holding.apply(step, [(step, True)], legal)[0][0] for step in range(8000)]
    lengths = np.bincount([len(list(run)) for _, run in groupby(actions)])
    assert lengths / lengths.sum() == pytest.approx(np.array([0, 36, 9, 4]) / 49, abs=0.02)


def test_a_greedy_action_is_never_held_and_an_illegal_one_is_let_go():
    holding = Holding(seed=0, longest=1000, num_envs=1)
    assert all(holding.apply(n, [(n, False)], [range(99)]) == [(n, False)] for n in range(99))
    assert all(holding.apply(n, [(n, True)], [[n]]) == [(n, True)] for n in range(99))


def test_a_hold_ends_with_its_episode():
    training = trained(env="qscope/Gamble-v0", exploration={"hold": 1000, "end": 1}, total_steps=300)
    twin = trained(env="qscope/Gamble-v0", exploration={"end": 1}, total_steps=300)
    assert training.agent.online.parameters.equal(twin.agent.online.parameters)


def test_with_no_reward_in_sight_it_explores_again_and_a_resume_remembers_how_long_it_has_been():
    exploration = {"steps": 0, "end": 0, "patience": 30}
    training = Training(config_of(env="Counter-v0", env_kwargs={"reward": 0}, exploration=exploration))
    assert [step.choice[1] for step in islice(training.run(), 40)] == [False] * 30 + [True] * 10
    assert reopened(training)[0].explorer.level(40) == 1


def test_a_reward_ends_the_wait():
    training = Training(config_of(exploration={"steps": 0, "end": 0, "patience": 1}))
    assert not any(step.choice[1] for step in islice(training.run(), 40))
