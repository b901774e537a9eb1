import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, MultiDiscrete
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from qscope.agent import TrainedAgent
from qscope.config.environment import ImageObservation
from qscope.envs.adapter.actions import Actions
from qscope.envs.adapter.images import ImageObserver
from qscope.envs.adapter.parts import parts_of
from qscope.envs.runner import Runner
from qscope.errors import InputError
from qscope.learning import td
from qscope.learning.monitoring.measuring import MetricWindow
from qscope.learning.planning import plan
from qscope.learning.replay.buffer import Batch
from qscope.learning.training import Training
from tests.learning.helpers import advance, config_of, reopened, trained, weights_of
from tests.odd_envs import SEEN

SHORT = {
    "env": "Coin-v0",
    "device": "cpu",
    "total_steps": 700,
    "learning_starts": 100,
    "gamma": 0,
    "n_step": 1,
    "batch_size": 16,
    "train_every": 2,
    "precision": "float32",
    "optimizer": {"lr": 3e-3},
}
DOORS = SHORT | {"env": "Doors-v0"}


def score_in_its_own_env(training):
    agent = TrainedAgent(training.config, training.agent.online.weights())
    env = gym.make(training.config.env, **training.config.env_kwargs)
    (observation, info), score = env.reset(seed=0), 0
    for _ in range(10):
        observation, reward, _, _, info = env.step(agent.act(observation, info))
        score += reward
    return score


@pytest.mark.parametrize("seen", SEEN)
def test_each_kind_of_observation_is_learned_with_its_defaults(seen):
    training = trained(SHORT, env_kwargs={"seen": seen})
    assert training.config.network.kind == ("mlp" if seen == "vector" else "cnn")
    assert score_in_its_own_env(training) == 10


@pytest.mark.parametrize("done", ["dials", "switches", "throttle", "named"])
def test_each_kind_of_action_is_learned_and_given_as_the_environment_takes_it(done):
    assert score_in_its_own_env(trained(SHORT, env_kwargs={"done": done}, exploration={"end": 1})) == 10


@settings(max_examples=50, derandomize=True, deadline=None)
@given(arrays(np.uint8, (2, 3, 4, 2)), st.sampled_from([0, 2, 16]))
def test_grids_that_differ_never_become_the_same_frame(grids, codes):
    observe = ImageObserver(parts_of(Box(0, 255, (3, 4, 2), np.uint8)), ImageObservation(codes=codes))
    assert np.array_equal(observe(grids[0]), observe(grids[1])) == np.array_equal(*grids)


def test_the_plan_says_what_the_agent_is_given_and_can_do():
    planned = plan({"env": "Coin-v0", "env_kwargs": {"seen": "beside a picture", "done": "throttle"}})
    assert planned.sees == (
        "A 24×20 picture with 3 channels (from `camera`), joined with 2 numbers (from `sensors`). "
        "`order` is left out."
    )
    assert planned.does == "One of 25 joint actions: every combination of 2 continuous dimensions in bins."
    assert planned.actions[:2] == ["[−1, −1]", "[−1, −0.5]"]


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"env_kwargs": {"fault": "no info"}}, r"reset\(\) returned an array of shape \[2\], and should"),
        ({"env_kwargs": {"fault": "old step"}}, r"step\(\) returned 4 values"),
        ({"env_kwargs": {"seen": "wrong shape"}}, r"shape \[3\], and observation_space declares Box"),
        ({"env_kwargs": {"seen": "fractions as bytes"}}, "holds fractions"),
        ({"env_kwargs": {"seen": "past its count"}}, r"is 2, and observation_space declares Discrete\(2\)"),
        ({"env_kwargs": {"seen": "missing key"}}, "`b` of the observation from reset.. is missing"),
        ({"env_kwargs": {"seen": "nan"}}, "NaN"),
        ({"env_kwargs": {"done": "unbounded"}}, "no bounds"),
        ({"env_kwargs": {"done": "throttle"}, "actions": {"bins": 100}}, "actions.bins: .* 10,000 actions"),
        ({"observation": {"kind": "pixels"}}, "gives no picture"),
        ({"wrappers": [{"name": "ClipRewrd"}]}, "wrappers.0.name: .* did you mean 'ClipReward'"),
        ({"wrappers": [{"name": "os.system"}]}, "unknown wrapper"),
        ({"wrappers": [{"name": "NormalizeObservation"}]}, "use observation.normalize"),
        (
            {"wrappers": [{"name": "ClipReward", "kwargs": {"most": 1}}]},
            "wrappers.0: ClipReward raised TypeError",
        ),
    ],
)
def test_a_fault_is_named_before_the_run(changes, says):
    with pytest.raises(InputError, match=says):
        plan({"env": "Coin-v0"} | changes)


@pytest.mark.parametrize("exploration", ["epsilon_greedy", "softmax"])
@pytest.mark.parametrize("where", ["info", "key", "method"])
def test_no_illegal_action_is_ever_taken(where, exploration):
    training = trained(
        DOORS, env_kwargs={"where": where}, exploration={"kind": exploration}, total_steps=200, num_envs=2
    )
    assert (training.config.actions.masks, training.step) == (True, 200)


def test_the_target_takes_its_max_over_legal_actions():
    batch = Batch(
        None, None, torch.ones(1), torch.ones(1), object(), None, torch.tensor([[True, False, True]])
    )
    online, target = (lambda _: torch.tensor([[0.0, 9, 1]])), (lambda _: torch.tensor([[5.0, 9, -3]]))
    assert td.targets(td.q_learning, batch, online, target).item() == 1 + 5
    assert td.targets(td.double_q_learning, batch, online, target).item() == 1 - 3


def test_masked_q_values_are_those_of_the_masked_game():
    """The best legal door pays 2, 2 or 1, so V averages (5/3) / (1 − γ), and Q(s, a) = a + γ·V."""
    training = trained(DOORS, gamma=0.5, total_steps=3000, exploration={"end": 1}, target={"every": 50})
    q_values = training.agent.online.q_values(np.eye(3, dtype=np.uint8)[:, None])
    assert q_values[2, :2] == pytest.approx([5 / 3, 1 + 5 / 3], abs=0.1)
    assert score_in_its_own_env(training) >= 10


@pytest.mark.parametrize(
    "mask", [[1, 0, 1, 0, 1], (np.array([1, 0, 1]), np.array([0, 1])), [0, 1, 0, 0, 0, 1]]
)
def test_a_mask_of_each_dimension_becomes_one_of_joint_actions(mask):
    assert np.flatnonzero(Actions(MultiDiscrete([3, 2]), 5).joint_mask(mask)).tolist() == [1, 5]


@pytest.mark.parametrize(
    "changes", [DOORS, SHORT | {"env_kwargs": {"seen": "beside a picture"}}], ids=["masks", "joined"]
)
def test_a_resume_and_other_processes_change_nothing(changes):
    base = changes | {"total_steps": 160, "num_envs": 3, "n_step": 3}
    broken = Training(config_of(base, env_processes=2))
    advance(broken, 131)
    resumed, notes = reopened(broken)
    advance(resumed)
    assert (weights_of(resumed), notes) == (weights_of(trained(base, env_processes=0)), [])
    for training in (broken, resumed):
        training.close()


def test_wrappers_apply_in_order_and_tuples_can_be_given():
    wrappers = [
        {"name": "FrameStackObservation", "kwargs": {"stack_size": 3}},
        {"name": "gymnasium.wrappers.ReshapeObservation", "kwargs": {"shape": "(6,)"}},
    ]
    env = Runner(config_of(SHORT, wrappers=wrappers, env_kwargs={"size": [2, 3]})).env
    assert (env.gym_env.observation_space.shape, env.gym_env.unwrapped.size) == ((6,), (2, 3))


@pytest.mark.parametrize(
    ("changes", "brightest"), [({"env_kwargs": {"picture": 0.5}}, 128), ({"env": "Made-v0"}, 255), ({}, 239)]
)
def test_floats_a_function_and_no_render_at_all_each_give_a_picture(changes, brightest):
    runner = Runner(config_of(SHORT, **changes))
    runner.reset(0)
    assert runner.env.render().max() == pytest.approx(brightest, abs=6)


@pytest.mark.parametrize(("length", "cap"), [(10, 10_000), (12_000, 100_000), (-1, 1000)])
def test_an_episode_that_ends_by_itself_is_not_cut_off(length, cap, monkeypatch):
    monkeypatch.setattr("qscope.envs.adapter.trial._SECONDS_FOR_AN_EPISODE", 1000)
    assert config_of(SHORT, env_kwargs={"length": length}).max_episode_steps == cap


def test_a_wrapper_can_read_the_time_limit():
    env = Runner(config_of(SHORT, env="Pendulum-v1", wrappers=[{"name": "TimeAwareObservation"}])).env
    assert env.observation_spec.features[-1].high == 200


def test_numbers_in_info_become_metrics():
    training = Training(config_of(SHORT, total_steps=50))
    window = MetricWindow(training)
    for step in training.run():
        window.add(step)
    points = {point.name: point[2:] for point in window.close(1)}
    assert points["info/right"] == points["episode_return"]
    assert [name for name in points if "/" in name] == ["info/right", "info/right.mean"]
