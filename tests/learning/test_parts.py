import subprocess
import sys

import pytest
import torch
from torch import nn

import tests.own_parts  # noqa: F401  (registers them)
from qscope.config.experiments.request import ExperimentRequest
from qscope.config.merging import merge
from qscope.errors import InputError
from qscope.learning.agent import make_approximator
from qscope.learning.custom.parts import PartError
from qscope.learning.fast.explicit import Explicit
from qscope.learning.monitoring.measuring import MetricWindow
from qscope.learning.planning import plan_fork
from qscope.learning.training import Training
from tests.learning.helpers import SMALL, SMALL_PONG, advance, config_of, reopened, trained, weights_of


def custom(name, **kwargs):
    return {"kind": "custom", "name": name, "kwargs": kwargs}


STATEFUL = {
    "rule": custom("centred"),
    "loss": custom("residual"),
    "exploration": custom("least_tried"),
    "replay": {"kind": "prioritized"},
    "num_envs": 3,
    "total_steps": 200,
}


def test_registering_needs_no_torch():
    code = "import sys; from qscope import register_rule; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("base", "precision", "tolerance"), [(SMALL, "float32", 1e-4), (SMALL_PONG, "bfloat16", 0.2)]
)
def test_dqn_written_as_a_users_parts_learns_what_ours_does(base, precision, tolerance):
    """Ours takes the fast path, and theirs goes through autograd."""
    common = {"total_steps": 100, "exploration": {"end": 1}, "double": False, "precision": precision}
    ours = Training(config_of(base, **common, loss="huber"))
    start = ours.agent.online.weights()
    advance(ours)
    theirs = trained(base, **common, rule=custom("by_hand"), loss=custom("torch_huber"))
    assert (type(ours.agent.online), isinstance(theirs.agent.online, Explicit)) == (Explicit, False)
    first, second = (
        torch.cat(
            [(run.agent.online.weights()[name] - start[name]).flatten() for name in start if "weight" in name]
        )
        for run in (ours, theirs)
    )
    assert (first - second).norm() < tolerance * first.norm()


def test_a_layer_with_no_written_derivative_goes_through_autograd():
    network = nn.Sequential(nn.Flatten(), nn.PReLU(), nn.Linear(4, 2))
    approximator, training = make_approximator(network), trained(total_steps=20)
    batch = training.replay_buffer.gather(torch.arange(16))
    approximator.backpropagate(training.agent.loss, batch, batch.rewards, torch.ones(16))
    assert network[1].weight.grad.abs().item() > 0


def test_parts_with_state_and_random_numbers_resume_exactly():
    unbroken, broken = trained(**STATEFUL), Training(config_of(**STATEFUL))
    advance(broken, 121)
    resumed, _ = reopened(broken)
    advance(resumed)
    assert weights_of(resumed) == weights_of(unbroken)


def test_a_fork_keeps_a_parts_other_settings_and_state_until_it_takes_another_part():
    parent = trained(**STATEFUL | {"rule": custom("centred", rate=0.5), "loss": custom("residual", weight=1)})
    changes = {"total_steps": 300, "rule.kwargs.rate": 0.25, "loss": {"name": "torch_huber"}}
    config = plan_fork(parent.config, parent.step, changes).config
    assert (config.rule.kwargs, config.loss.kwargs) == ({"rate": 0.25}, {})
    assert reopened(parent, config)[0].agent.rule.state_dict() == parent.agent.rule.state_dict()


def test_parts_report_metrics_by_any_name():
    training = Training(config_of(**STATEFUL))
    window = MetricWindow(training)
    for step in training.run():
        window.add(step)
    points = {point.name: point for point in window.close(1)}
    assert points["average"].max == pytest.approx(1, abs=0.01)  # every reward of CartPole is 1
    assert points["residual/size"].samples == points["loss"].samples == training.updates


def test_settings_are_read_as_typed_and_stored_with_their_defaults():
    assert config_of(rule=custom("by_hand", bonus="0,5")).rule.kwargs == {"bonus": 0.5, "scale": 1}


def test_a_grid_sweeps_one_setting_and_keeps_the_others():
    base = {"env": "CartPole-v1", "rule": custom("by_hand", scale=2)}
    grid = {"rule.kwargs.bonus": [0, 1], "gamma": [0.9]}
    variants = ExperimentRequest(name="sweep", base=base, grid=grid).expand().values()
    assert [merge(base, each)["rule"]["kwargs"] for each in variants] == [
        {"scale": 2, "bonus": bonus} for bonus in (0, 1)
    ]


@pytest.mark.parametrize(
    ("settings", "field", "cause"),
    [
        ({"rule": custom("by_hnd")}, "rule.name", "did you mean 'by_hand'"),
        ({"rule": custom("by_hand", bonsu=1)}, "rule.kwargs.bonsu", "did you mean 'bonus'"),
        ({"rule": custom("by_hand", bonus="much")}, "rule.kwargs.bonus", "number"),
        ({"rule": custom("by_hand", scale=True)}, "rule.kwargs.scale", "true or false"),
        ({"rule": custom("needs")}, "rule.kwargs.alpha", "is required"),
        ({"rule": custom("column")}, "rule", "shape [3, 1], and should return a tensor of shape [3]"),
        ({"rule": custom("square")}, "rule", "shape [3, 3]"),
        ({"rule": custom("no_return")}, "rule", "a NoneType"),
        ({"rule": custom("raises")}, "rule", "no attribute 'dones'"),
        ({"loss": custom("mean")}, "loss", "shape [], and should"),
        ({"loss": custom("detached")}, "loss", "has no gradient"),
        ({"loss": custom("taken_name")}, "loss", "one of qscope's own"),
        ({"loss": {"kind": "custom"}}, "loss.name", "is required"),
        ({"loss": "hubr"}, "loss", "did you mean 'huber'"),
        (
            {"exploration": custom("too_far")},
            "exploration",
            "chose 2, and an action is a whole number from 0 to 1",
        ),
        ({"exploration": custom("floats")}, "exploration", "whole number"),
    ],
)
def test_a_faulty_part_is_refused_before_the_run(settings, field, cause):
    with pytest.raises(InputError) as refused:
        config_of(**settings)
    [problem] = refused.value.problems
    assert (problem.field, cause in problem.cause) == (field, True), problem


def test_a_shape_that_goes_wrong_later_is_never_broadcast():
    with pytest.raises(PartError, match=r"'late' returned shape \[1\]"):
        trained(rule=custom("late"))
