"""Each rule on numbers that can be checked by hand."""

import math

import numpy as np
import pytest
import torch
from torch import tensor

from qscope.config import methods
from qscope.learning import schedules, td
from qscope.learning.agent import Agent
from qscope.learning.exploration import epsilon_greedy, softmax
from qscope.learning.fast.explicit import SLOPES
from qscope.learning.optimizers import clip_by_norm, make_optimizer
from qscope.learning.replay.buffer import Batch
from qscope.learning.training import Training
from tests.learning.helpers import advance, config_of


def targets_by(rule):
    # The online network prefers action 2. Its own 9 is a decoy.
    batch = Batch(None, None, tensor([1.0]), tensor([0.5]), None)
    return rule(batch, lambda _: tensor([[0.0, 2.0, 9.0]]), lambda _: tensor([[1.0, 7.0, 3.0]])).item()


def test_dqn_scores_the_target_networks_own_best_action():
    assert targets_by(td.q_learning) == 1 + 0.5 * 7


def test_double_dqn_scores_the_action_that_the_online_network_picks():
    assert targets_by(td.double_q_learning) == 1 + 0.5 * 3


@pytest.mark.parametrize(("action", "bonus"), [(1, 0.5 * math.log(3 / 4)), (0, 0.5 * -1)])
def test_munchausen_adds_the_clipped_log_policy_to_a_soft_target(action, bonus):
    # With τ = 1, π is (1/4, 3/4) and V is ln 4. ln(1/4) is clipped to −1, and the illegal 9 is a decoy.
    legal = tensor([[True, True, False]])
    batch = Batch(None, tensor([action]), tensor([1.0]), tensor([0.5]), None, legal, legal)
    y = td.munchausen(batch, None, lambda _: tensor([[0, math.log(3), 9]]), tau=1, alpha=0.5)
    assert y.item() == pytest.approx(1 + bonus + 0.5 * math.log(4))


@pytest.mark.parametrize(
    ("name", "values", "slopes"),
    [("mse", [9, 0.25, 4], [-6, 1, 4]), ("huber", [2.5, 0.125, 1.5], [-1, 0.5, 1])],
)
def test_losses_have_the_same_slopes_by_autograd_and_on_the_fast_path(name, values, slopes):
    errors = tensor([-3.0, 0.5, 2.0], requires_grad=True)
    losses = td.LOSSES[name](errors)
    losses.sum().backward()
    assert losses.tolist() == values
    assert errors.grad.tolist() == SLOPES[name](errors).tolist() == slopes


def table_agent(**changes) -> Agent:
    settings = {"network": {"kind": "tabular"}, "optimizer": {"kind": "sgd", "lr": 0.25}} | changes
    agent = Training(config_of({"env": "Loop-v0", "preset": "plain", "device": "cpu"}, **settings)).agent
    agent.optimizer.set_rate(0.25)
    agent.target.parameters.copy_(tensor([0.0, 0, 4, 8, 0, 0]))
    agent.online.parameters.copy_(tensor([1.0, 0, 6, 2, 0, 0]))
    return agent


# From state 0, action 0 earns 1 and leads to state 1, with γ = 0.5.
ONE_STEP = Batch(torch.eye(3)[[0], None], tensor([0]), tensor([1.0]), tensor([0.5]), torch.eye(3)[[1], None])


@pytest.mark.parametrize(
    ("changes", "target"),
    [({}, 1 + 0.5 * 8), ({"double": True}, 1 + 0.5 * 4), ({"target": {"kind": "none"}}, 1 + 0.5 * 6)],
)
def test_one_update_of_a_table_is_q_learning(changes, target):
    agent = table_agent(**changes)
    report = agent.learn(ONE_STEP, torch.ones(1))
    assert report.errors.item() == 1 - target
    # MSE's slope is 2δ, so a rate of 0.25 closes half the gap.
    assert agent.online.parameters.tolist() == [1 + 0.5 * (target - 1), 0, 6, 2, 0, 0]


def test_a_hard_target_changes_only_on_its_period():
    agent = table_agent(target={"kind": "hard", "every": 10})
    agent.learn(ONE_STEP, torch.ones(1))
    agent.sync_target(19)
    assert agent.target.parameters.tolist() == [0, 0, 4, 8, 0, 0]
    agent.sync_target(20)
    assert agent.target.parameters.tolist() == [3, 0, 6, 2, 0, 0]


def test_a_soft_target_closes_tau_of_the_gap_after_each_update():
    agent = table_agent(target={"kind": "soft", "tau": 0.25})
    agent.learn(ONE_STEP, torch.ones(1))
    assert agent.target.parameters.tolist() == [0.75, 0, 4.5, 6.5, 0, 0]


def stepped(config, gradients, start=(1.0,)):
    parameters = tensor(start)
    optimizer = make_optimizer(config, parameters)
    optimizer.set_rate(config.lr)
    for gradient in gradients:
        optimizer.step(torch.as_tensor(gradient))
    return parameters


def test_rmsprop_puts_its_epsilon_inside_the_root():
    # g = 4 and decay ½ give a mean of 2 and a mean square of 8.
    centred = methods.RmsProp(lr=0.5, decay=0.5, root_eps=1)
    assert stepped(centred, [[4.0]]).item() == pytest.approx(1 - 0.5 * 4 / math.sqrt(8 - 2**2 + 1))
    uncentred = centred.model_copy(update={"centered": False})
    assert stepped(uncentred, [[4.0]]).item() == pytest.approx(1 - 0.5 * 4 / math.sqrt(8 + 1))


def test_rmsprop_survives_a_steady_gradient():
    assert stepped(methods.RmsProp(), [[123.456]] * 1000).isfinite().all()


def test_adams_first_step_is_the_learning_rate():
    assert stepped(methods.Adam(lr=0.1), [[-300.0]]).item() == pytest.approx(1.1)


def test_adam_equals_torchs():
    gradients = torch.randn(20, 5, generator=torch.Generator().manual_seed(0))
    theirs = torch.ones(5, requires_grad=True)
    optimizer = torch.optim.Adam([theirs], lr=0.01, betas=(0.8, 0.9), eps=0.01)
    for gradient in gradients:
        theirs.grad = gradient
        optimizer.step()
    ours = stepped(methods.Adam(lr=0.01, beta1=0.8, beta2=0.9, eps=0.01), gradients, [1.0] * 5)
    torch.testing.assert_close(ours, theirs.detach())


@pytest.mark.parametrize(("limit", "clipped"), [(None, [3, 4]), (10.0, [3, 4]), (2.5, [1.5, 2])])
def test_clipping_keeps_the_direction(limit, clipped):
    gradient = tensor([3.0, 4.0])
    assert clip_by_norm(gradient, limit and tensor(limit)).item() == 5
    assert gradient.tolist() == clipped


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [("constant", [1, 1, 1, 1]), ("linear", [1, 0.6, 0.2, 0.2]), ("inverse", [1, 1 / 3, 1 / 5, 1 / 9])],
)
def test_learning_rate_schedules(schedule, rates):
    config = methods.Sgd(lr=1, schedule=schedule, decay_steps=100, final_fraction=0.2)
    assert [schedules.learning_rate(config, step) for step in (0, 50, 100, 200)] == pytest.approx(rates)


def test_exploration_waits_out_its_delay_and_then_falls():
    config = methods.EpsilonGreedy(start=1, end=0.5, steps=100, delay=50)
    assert [schedules.exploration_level(config, step) for step in (0, 50, 100, 150, 999)] == [
        1,
        1,
        0.75,
        0.5,
        0.5,
    ]


def test_epsilon_greedy_spreads_epsilon_evenly_over_all_actions():
    q = np.tile(np.float32([0, 0, 5, 0]), (100, 1))
    moves = epsilon_greedy(lambda: q, [range(4)] * 100, 0.2, [(index + 0.5) / 100 for index in range(100)])
    assert [moves.count((action, True)) for action in range(4)] == [5, 5, 5, 5]
    assert moves.count((2, False)) == 80


def test_a_repeated_draw_holds_its_random_action():
    training = Training(config_of(exploration={"end": 1, "repeat": 5}, total_steps=100))
    actions = np.array([step.choice[0] for step in training.run()]).reshape(20, 5)
    assert (actions == actions[:, :1]).all()
    assert set(actions[:, 0]) == {0, 1}


def test_an_exploratory_move_needs_no_forward_pass():
    assert epsilon_greedy(pytest.fail, [range(2)], 0.5, [0.3]) == [(1, True)]


@pytest.mark.parametrize(("temperature", "counts"), [(2, [25, 75]), (1, [10, 90]), (0, [0, 100])])
def test_softmax_draws_in_proportion_to_exp_q(temperature, counts):
    q = np.tile(np.float32([1000, 1000 + math.log(9)]), (100, 1))
    moves = softmax(lambda: q, [range(2)] * 100, temperature, [(index + 0.5) / 100 for index in range(100)])
    assert [moves.count((0, True)), moves.count((1, False))] == counts


def test_periods_count_steps_summed_over_environments():
    training = Training(
        config_of(num_envs=7, total_steps=100, learning_starts=20, train_every=5, gradient_steps=3)
    )
    advance(training)
    assert (training.step, training.updates) == (100, 16 * 3)  # after steps 21, 26, ..., 96
