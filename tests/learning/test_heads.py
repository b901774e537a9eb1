"""Distributional heads: cases worked by hand, the fast path against autograd, and a game of chance."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from qscope.config.heads import CategoricalHead, QuantileHead
from qscope.errors import InputError
from qscope.learning import td
from qscope.learning.fast.explicit import Explicit
from qscope.learning.heads.categorical import Categorical, project
from qscope.learning.heads.distribution import Returns, back_up
from qscope.learning.heads.quantile import Quantile
from qscope.learning.planning import plan_fork
from qscope.learning.replay.buffer import Batch
from qscope.learning.training import Training
from tests.learning.helpers import QUANTILES, RAINBOW, SMALL, SMALL_PONG, advance, config_of, quickly, trained

ATOMS = torch.tensor([-1.0, 0, 1, 2])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.25, 1.5], [0, 0.4 * 0.75, 0.4 * 0.25 + 0.6 * 0.5, 0.6 * 0.5]),
        ([0, 2], [0, 0.4, 0, 0.6]),  # exactly on atoms, one of them the last
        ([-7, 9], [0.4, 0, 0, 0.6]),
        ([1, 1], [0, 0, 1, 0]),  # as after a terminal step
    ],
)
def test_the_projection_shares_by_nearness(values, expected):
    returns = Returns(torch.tensor([values]).float(), torch.tensor([[0.4, 0.6]]))
    assert project(returns, ATOMS)[0].tolist() == pytest.approx(expected)


@quickly
@given(st.lists(st.floats(-1, 2, width=32, allow_subnormal=False), min_size=1, max_size=9))
def test_the_projection_keeps_the_mass_and_the_mean(values):
    returns = Returns(torch.tensor([values]), torch.full((1, len(values)), 1 / len(values)))
    projected = project(returns, ATOMS)
    assert projected.min() >= 0
    mass, mean = projected.sum().item(), (projected @ ATOMS).item()
    assert (mass, mean) == pytest.approx((1, np.mean(values)), abs=1e-5)


def test_cross_entropy_has_the_softmax_gradient_and_priorities_go_by_kl():
    head, target = Categorical(CategoricalHead(atoms=2)), torch.tensor([[0.5, 0.5]])
    outputs = torch.tensor([[0, math.log(3)]], requires_grad=True)  # a = (¼, ¾)
    losses = head.losses(outputs, target)
    losses.backward()
    assert losses.item() == pytest.approx((math.log(4) + math.log(4 / 3)) / 2)
    assert outputs.grad[0].tolist() == pytest.approx([-0.25, 0.25])
    assert head.surprises(losses, target).item() == pytest.approx(losses.item() - math.log(2))


# The quantiles 0 and 1 have τ = ¼ and ¾, and the target's values are 0.5 and 3.
@pytest.mark.parametrize(
    ("kappa", "expected"),
    [
        (0, (0.25 * 0.5 + 0.25 * 3) / 2 + (0.25 * 0.5 + 0.75 * 2) / 2),
        (1, (0.25 * 0.125 + 0.25 * 2.5) / 2 + (0.25 * 0.125 + 0.75 * 1.5) / 2),
        (2, (0.25 * 0.0625 + 0.25 * 2) / 2 + (0.25 * 0.0625 + 0.75 * 1) / 2),
    ],
)
def test_the_quantile_loss(kappa, expected):
    head = Quantile(QuantileHead(quantiles=2, kappa=kappa))
    assert head.losses(torch.tensor([[0.0, 1]]), torch.tensor([[0.5, 3]])).item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rule", "masks", "expected"),
    [
        (td.q_learning, None, [1 + 0.5 * 4, 1 + 0.5 * 6]),
        (td.double_q_learning, None, [1 + 0.5 * -9, 1 + 0.5 * 9]),
        (td.q_learning, [True, False], [1 + 0.5 * -9, 1 + 0.5 * 9]),
        (lambda batch, online, target: torch.tensor([10.0]), None, [9.5, 10.5]),
    ],
)
def test_the_backup_moves_the_best_actions_returns(rule, masks, expected):
    """To the target network the first action gives ±9, and the second 4 or 6. The online likes the first."""
    one, head = torch.ones(1), Quantile(QuantileHead(quantiles=2))
    batch = Batch(one, one.long(), one, one / 2, 2 * one, next_masks=masks and torch.tensor([masks]))
    backup = back_up(
        rule, batch, lambda _: torch.tensor([[1.0, 0]]), lambda _: torch.tensor([[-9.0, 9, 4, 6]]), head
    )
    assert backup.returns.values[0].tolist() == expected
    assert backup.y == backup.returns.mean()


@pytest.mark.parametrize(
    ("base", "changes"),
    [
        (SMALL, RAINBOW),
        (
            SMALL,
            QUANTILES | {"network": {"dueling": True, "shared_bias": True}, "exploration": {"kind": "noisy"}},
        ),
        (SMALL, {"head": {"kind": "quantile", "kappa": 0.5}, "rule": {"kind": "munchausen"}}),
        (
            SMALL,
            {"head": {"kind": "categorical"}, "network": {"kind": "tabular"}, "target": {"kind": "soft"}},
        ),
        (SMALL_PONG, RAINBOW | {"precision": "float32"}),
    ],
)
def test_the_fast_path_equals_autograd(base, changes, monkeypatch):
    config = config_of(base, **changes, total_steps=80, optimizer={"kind": "sgd", "lr": 0.01})
    fast = Training(config)
    monkeypatch.setattr(Explicit, "supports", lambda *_: False)
    slow = Training(config)
    assert (type(fast.agent.online), type(slow.agent.online) is Explicit) == (Explicit, False)
    for ours, theirs in zip(fast.run(), slow.run(), strict=True):
        assert ours.choice == theirs.choice
        for first, second in zip(ours.updates, theirs.updates, strict=True):
            torch.testing.assert_close(first, second, rtol=1e-3, atol=1e-4)
    assert fast.updates
    torch.testing.assert_close(fast.agent.online.weights(), slow.agent.online.weights())


@pytest.mark.parametrize("scale", [1, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("head", [{"kind": "categorical"}, {"kind": "quantile", "quantiles": 16}])
def test_both_heads_find_the_exact_distribution_in_any_units(head, scale):
    """Two coins are tossed, each worth 0 or 2. At γ = ½ the return is 0, 1, 2 or 3, with equal chances."""
    rate = 0.05 * (scale if head["kind"] == "quantile" else 1)  # a table's entries are returns, or logits
    training = trained(
        {"env": "Coins-v0", "env_kwargs": {"prize": 2 * scale}, "device": "cpu", "preset": "plain"},
        head=head,
        network={"kind": "tabular"},
        optimizer={"lr": rate, "schedule": "linear"},
        **{"total_steps": 4000, "learning_starts": 200, "train_every": 4, "gamma": 0.5},
        target={"every": 100},
    )
    values, chances = (part[0, 0] for part in training.agent.online.returns(np.uint8([[[1, 0]]])))
    near = [float(chances[(values / scale - outcome).abs() < 0.2].sum()) for outcome in range(4)]
    assert near == pytest.approx([0.25] * 4, abs=0.07)


def test_the_range_follows_returns_past_a_time_limit():
    """−5 at every step is worth −5/(1 − ½) = −10. An eighth of that is added at each end."""
    env_kwargs = {"reward": -5, "length": 2, "terminates": False}
    head = {"kind": "categorical", "atoms": 11}
    training = trained(env="Counter-v0", env_kwargs=env_kwargs, head=head, gamma=0.5, total_steps=80)
    assert training.agent.online.distribution.atoms.tolist() == pytest.approx(np.linspace(-11.25, 1.25, 11))


def test_a_network_of_ones_own_takes_a_head():
    network = {"kind": "custom", "name": "plain"}
    training = Training(config_of(network=network, **QUANTILES))
    advance(training, 60)
    assert training.agent.online.returns(training.runners[0].state[None]).values.shape == (1, 2, 7)


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"head": {"kind": "categorical", "low": 0}}, "head.high"),
        ({"head": {"kind": "categorical", "low": 1, "high": 1}}, "head.high"),
        ({"head": {"kind": "quantile", "quantiles": 1000}, "batch_size": 1000}, "head.quantiles"),
        ({"head": {"kind": "quantile", "atoms": 5}}, "head.atoms"),
        ({"exploration": {"kind": "noisy"}, "network": {"kind": "tabular"}}, "exploration.kind"),
    ],
)
def test_what_cannot_work_is_refused_by_name(changes, field):
    with pytest.raises(InputError) as refusal:
        config_of(**changes)
    assert refusal.value.problems[0].field == field


@pytest.mark.parametrize("changes", [QUANTILES, {"head": {"atoms": 5}}, {"exploration": {"kind": "softmax"}}])
def test_a_fork_cannot_change_what_its_weights_mean(changes):
    with pytest.raises(InputError, match="start a new run"):
        plan_fork(config_of(**RAINBOW), 100, changes)
