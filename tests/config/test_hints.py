"""A hint is right, or there is none."""

import inspect

import pytest
from stable_baselines3 import DQN

from qscope.config.paths import nest
from qscope.config.resolving import resolve
from qscope.config.run import RunConfig
from qscope.envs.registry import find_spec
from qscope.errors import InputError


def hint(action, *given):
    with pytest.raises(InputError) as refusal:
        action(*given)
    return refusal.value.problems[0].cause.partition("did you mean ")[2].partition("?")[0]


def hint_for_setting(path):
    return hint(resolve, RunConfig(env="CartPole-v1").model_dump(), nest(path, 1))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("CartPole", "'CartPole-v1'"),
        ("cart pole", "'CartPole-v1'"),
        ("CartPole-v2", "'CartPole-v1'"),
        ("Blackjack", "'Blackjack-v1'"),
        ("LunarLander-v2", "'LunarLander-v3'"),
        ("PongDeterministic-v4", "'ALE/Pong-v5'"),
        ("Breakout-ramNoFrameskip-v4", "'ALE/Breakout-v5'"),
        ("space_invaders", "'ALE/SpaceInvaders-v5'"),
        ("Catch-v0", "'qscope/Catch-v0'"),
        ("MiniGrid-Empty-5x5-v0", ""),
        ("MyEnv-v0", ""),
    ],
)
def test_an_unknown_environment(typed, meant):
    assert hint(find_spec, typed) == meant


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("reward_scale", ""),
        ("env_wrapper", ""),
        ("optimiser", "'optimizer'"),
        ("n_timesteps", "'total_steps'"),
        ("learning_rate", "'optimizer.lr'"),
        ("learning_rat", "'optimizer.lr'"),
        ("buffer-size", "'replay.capacity'"),
        ("start_e", "'exploration.start'"),
        ("frame_stack", "'observation.frame_stack'"),
        ("epsilon", "'exploration.end' or 'evaluation.epsilon'"),
        ("kind", ""),
        ("optimizer.learning_rate", "'lr'"),
        ("network.gamma", "'gamma' at the top level"),
    ],
)
def test_an_unknown_setting(typed, meant):
    assert hint_for_setting(typed) == meant


def test_every_argument_of_sb3_is_ours_or_has_a_hint_unless_nothing_here_does_its_job():
    theirs = inspect.signature(DQN).parameters.keys() - RunConfig.model_fields.keys()
    assert {name for name in theirs if not hint_for_setting(name)} == {
        "optimize_memory_usage",
        "stats_window_size",
        "tensorboard_log",
        "verbose",
        "_init_setup_model",
    }
