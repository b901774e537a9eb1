from statistics import mean

import gymnasium as gym
import numpy as np
import pytest

from qscope.config.scoring import FINAL_SEED, final_episodes
from qscope.envs.runner import Runner
from qscope.learning.monitoring.evaluation import evaluate
from qscope.learning.planning import plan
from tests.inspection.helpers import result_of
from tests.learning.helpers import trained


def final_score(seed):
    training = trained({"env": "CartPole-v1", "preset": "quick", "device": "cpu", "seed": seed})
    config = training.config
    seeds = range(FINAL_SEED, FINAL_SEED + final_episodes(config))
    return mean(
        result_of(evaluate([Runner(config)], training.agent.online, seeds, config.evaluation.epsilon)).returns
    )


def test_quick_solves_cartpole():
    """Another CPU rounds differently, and so trains as if from another seed. Hence the second try."""
    assert final_score(seed=0) >= 475 or final_score(seed=1) >= 475


def test_it_learns_the_same_in_any_units_of_reward():
    """Powers of two change no rounding."""

    def q_values(reward):
        changes = {"env_kwargs": {"reward": reward}, "total_steps": 400, "learning_starts": 100}
        training = trained({"env": "Counter-v0", "device": "cpu"}, **changes)
        return training.agent.online.q_values(np.float32([[[0]], [[2]]])) / reward

    assert q_values(1024.0) == pytest.approx(q_values(1 / 1024), rel=1e-3)


def test_no_name_changes_more_than_the_number_of_steps():
    gym.register("Renamed-v0", gym.spec("MountainCar-v0").entry_point, max_episode_steps=200)
    known, renamed = (
        plan({"env": env, "total_steps": 1000}).config.model_dump(exclude={"env", "name"})
        for env in ("MountainCar-v0", "Renamed-v0")
    )
    del gym.registry["Renamed-v0"]
    assert known == renamed


def test_atari_games_differ_only_in_their_steps_and_their_margins():
    left_out = {"env": True, "name": True, "observation": {"crop_top", "crop_bottom"}}
    pong, *others = (
        plan({"env": f"ALE/{game}-v5", "total_steps": 1000}).config.model_dump(exclude=left_out)
        for game in ("Pong", "Boxing", "Breakout", "Qbert")
    )
    assert others == [pong] * 3


@pytest.mark.parametrize(("kept", "stack"), [([0, 1, 2, 3], 1), ([0, 2], 2)])
def test_observations_are_stacked_only_where_they_hide_a_velocity(kept, stack):
    def make():
        space = gym.spaces.Box(-np.inf, np.inf, (len(kept),))
        return gym.wrappers.TransformObservation(gym.make("CartPole-v1"), lambda state: state[kept], space)

    gym.register(name := f"Seeing{len(kept)}-v0", make, max_episode_steps=500)
    assert plan({"env": name}).config.observation.frame_stack == stack
    del gym.registry[name]
