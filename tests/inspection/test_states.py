"""Saliency, value maps, and winding through an episode."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from qscope.envs.layout import Layout
from qscope.envs.replayer import EpisodeReplayer
from qscope.envs.runner import Runner
from qscope.inspection.overlays import compute_extras
from qscope.inspection.policy_analysis import PolicyAnalysis
from qscope.inspection.views.value_map import GetValueMap
from qscope.protocol.rest.inspection import Source
from qscope.protocol.workers.commands import Policy
from qscope.workers.inference.policies import load_policy
from tests.inspection.helpers import opened, result_of
from tests.learning.helpers import SMALL, SMALL_PONG, config_of, quickly


def untrained(base=SMALL, **changes):
    config = config_of(base, **changes)
    runner = Runner(config)
    return config, runner, load_policy(Policy(config, 0), runner)


def map_of(config, runner, approximator, x=None, y=None, at=None):
    policy = PolicyAnalysis(config, Source(step=0, checkpoint_id=None), runner, approximator)
    return result_of(GetValueMap(x, y, at, 5).compute(policy))


def test_a_features_saliency_is_its_part_of_the_lead():
    _, runner, approximator = untrained(network={"kind": "linear", "init": "zeros"})
    approximator.network.head.weight[1] = torch.tensor([0.0, -1, 10, 2])
    state = np.array([[5, 0.5, 0.1, 1]], np.float32)
    saliency = compute_extras(state, approximator, Layout(runner.env), {"saliency"}).saliency
    assert (saliency.action, saliency.lead) == (1, pytest.approx(2.5))
    assert list(saliency.features.values()) == pytest.approx([0, -0.5, 1, 2], abs=1e-6)
    assert list(saliency.features)[2] == "pole angle"


@pytest.mark.parametrize(
    "network",
    [{"kind": "linear"}, {"conv": [{"channels": 1, "kernel": 42}], "hidden": [], "layer_norm": False}],
    ids=["flat", "cnn"],
)
def test_saliency_lights_the_object_that_matters_and_not_its_twin(network):
    whole_screen = {"normalize": False, "differences": False, "crop_top": 0, "crop_bottom": 0}
    _, runner, approximator = untrained(
        SMALL_PONG, network=network | {"init": "zeros", "dueling": False}, observation=whole_screen
    )
    layers, eye = approximator.network, torch.zeros(4, 42, 42)
    eye[3, 8:12, 28:32] = 1
    if "conv" in network:
        layers.conv1.weight[0], layers.head.weight[2] = eye, 1
    else:
        layers.head.weight[2] = eye.flatten()
    state = np.zeros((4, 42, 42), np.uint8)
    state[3, 10, 30] = state[3, 30, 10] = 255
    saliency = compute_extras(state, approximator, Layout(runner.env), {"saliency"}).saliency
    glow = np.asarray(opened(saliency.overlay).convert("RGBA"))[..., 3]
    assert (saliency.action, glow[10, 30], glow[20:].max(), glow[:, :20].max()) == (2, glow.max(), 0, 0)
    assert glow.max() > 200


def test_a_map_holds_the_networks_q_values_on_the_plane_asked_for():
    config, runner, approximator = untrained()
    shown = map_of(config, runner, approximator, x=3, y=0, at=(9, 0.5, -0.1, 9))
    state = [shown.ys[1], 0.5, -0.1, shown.xs[4]]
    expected = approximator.network(torch.tensor([[state]]))[0]
    assert shown.q_values[1][4] == pytest.approx(expected.tolist(), abs=1e-6)
    assert (shown.actions[1][4], shown.grid, shown.optimum) == (expected.argmax(), None, None)
    assert np.sum(shown.visits) == len(shown.visited) == runner.length + 1


def test_the_error_against_q_star_on_a_frozen_lake():
    config, runner, approximator = untrained(
        env="FrozenLake-v1",
        env_kwargs={"desc": ["SFF", "HHG"], "is_slippery": False},
        gamma=0.5,
        network={"kind": "tabular"},
    )
    approximator.network.table.weight[:3, 2] = 1  # right, which at the top right corner leads nowhere
    shown = map_of(config, runner, approximator)
    assert shown.grid.terrain == [["start", "floor", "floor"], ["hazard", "hazard", "goal"]]
    assert [shown.grid.directions[action] for action in shown.actions[0]] == ["right"] * 3
    assert shown.optimum.values[0] == [0.25, 0.5, 1]
    assert np.isnan(shown.optimum.values[1]).all()
    assert (shown.optimum.errors[0], shown.optimum.actions[0]) == ([0.75, 0.5, 0], [[2], [2], [1]])
    assert shown.optimum.optimal_share == pytest.approx(2 / 3)


def test_the_cliffs_start_is_thirteen_moves_from_its_goal():
    shown = map_of(*untrained(env="CliffWalking-v1", gamma=1, max_episode_steps=5))
    assert shown.optimum.values[3][0] == -13
    assert shown.grid.terrain[3] == ["start", *["hazard"] * 10, "goal"]


@pytest.mark.parametrize("env", ["Taxi-v4", "Blackjack-v1", "Acrobot-v1", "Loop-v0", "Sampled-v0"])
def test_positions_and_frames_are_each_others_inverse(env):
    runner = Runner(config_of(env=env))
    layout, frames = Layout(runner.env), np.array([runner.reset(seed) for seed in range(20)])
    positions = layout.positions(frames)
    assert np.array_equal(layout.frames(positions), frames)
    if env == "Taxi-v4":
        assert tuple(positions[-1]) == tuple(layout.gym_env.decode(layout.gym_env.s))


@pytest.mark.parametrize("env", ["CartPole-v1", "MountainCar-v0", "Acrobot-v1", "CliffWalking-v1"])
def test_a_pose_looks_like_the_moment_that_it_stands_for(env):
    config = config_of(env=env)
    runner, poser = Runner(config), Layout(Runner(config).env)
    runner.reset(3)
    frame = [runner.step(0) for _ in range(8)][-1].frame
    pose, start = poser.pose(frame), poser.pose(Runner(config).reset(3))

    def difference(picture):
        return np.abs(picture.astype(int) - runner.env.render()).sum()

    assert difference(pose) < difference(start) / 2


@pytest.fixture(scope="module")
def sticky_episode():
    runner, rng = Runner(config_of(SMALL_PONG, atari={"max_frames": 1000})), np.random.default_rng(0)
    runner.reset(7)
    moments = [(runner.state, runner.env.render(), runner.score)]
    while not runner.step(int(rng.integers(6))).done:
        moments.append((runner.state, runner.env.render(), runner.score))
    return runner, runner.record(0), moments


@settings(quickly, max_examples=8)
@given(st.lists(st.sampled_from([0, 1, 99, 100, 101, 180, 200, 201, 10**6]), min_size=2, max_size=4))
def test_any_seeks_arrive_at_the_moments_that_were_played(sticky_episode, moves):
    runner, episode, moments = sticky_episode
    replayer = EpisodeReplayer(runner, episode)
    for move in [*moves, 10**6]:
        list(replayer.seek(move))
        assert all(
            map(np.array_equal, (runner.state, runner.env.render(), runner.score), moments[: move + 1][-1])
        )
    assert replayer.step().done
    assert runner.repeats(episode)
    assert len(list(replayer.seek(210))) == 10  # from a bookmark
