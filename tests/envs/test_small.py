import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env

from qscope.envs.catalogue import list_environments
from qscope.envs.small import bridge, catch, maze
from qscope.errors import InputError
from qscope.learning.planning import plan

IDS = ["qscope/Catch-v0", "qscope/NoisyMaze-v0", "qscope/Bridge-v0", "qscope/Gamble-v0"]


def play(env, choose, seed=0):
    state, score, done = env.reset(seed=seed)[0], 0.0, False
    while not done:
        state, reward, terminated, truncated, _ = env.step(choose(state))
        score, done = score + reward, terminated or truncated
    return score


@pytest.mark.parametrize("env_id", IDS)
def test_each_keeps_gymnasiums_rules_and_names_its_actions(env_id):
    check_env(gym.make(env_id, render_mode="rgb_array").unwrapped)
    assert not any(name.startswith("action") for name in plan({"env": env_id}).actions)


def test_they_are_in_the_gallery():
    assert [each.id for each in list_environments() if each.family == "lesson"] == IDS


def test_every_ball_can_be_caught_by_heading_it_off_but_not_by_chasing_it():
    def towards(goal, paddle):
        return 1 if abs(goal - paddle) < catch.PADDLE_SPEED / 2 else 2 if goal > paddle else 0

    env = gym.make("qscope/Catch-v0")
    ahead = [play(env, lambda s: towards(s[1] + s[3] * (s[2] + 1), s[0]), seed) for seed in range(20)]
    chasing = [play(env, lambda s: towards(s[1], s[0]), seed) for seed in range(20)]
    assert set(ahead) == {10}
    assert sum(chasing) / 20 < 8


@pytest.mark.parametrize(("hints", "after_three"), [(False, 0), (True, 3 / 5)])
def test_crossing_the_bridge_earns_one_however_it_is_paid(hints, after_three):
    env = gym.make("qscope/Bridge-v0", length=5, hints=hints)
    assert play(env, lambda pair: bridge.SAFE[pair]) == pytest.approx(1)
    assert play(env, lambda pair: bridge.SAFE[pair] ^ (pair == 3)) == pytest.approx(after_three)


def test_the_mazes_noise_averages_nothing():
    route = iter([1, 1, 2, 2, 1])  # north-east twice, east twice, north-east
    assert play(gym.make("qscope/NoisyMaze-v0", noise=0), lambda _: next(route)) == maze.GOAL_REWARD
    env = gym.make("qscope/NoisyMaze-v0")
    against_a_wall = [play(env, lambda _: 4, seed) for seed in range(50)]
    assert len(set(against_a_wall)) == 50
    assert abs(sum(against_a_wall) / 50) < 3  # the standard error is 1


@pytest.mark.parametrize("asked", [("Bridge", {"length": 99}), ("NoisyMaze", {"noise": -1})])
def test_a_bad_argument_is_refused_by_name(asked):
    name, kwargs = asked
    with pytest.raises(InputError, match=next(iter(kwargs))):
        plan({"env": f"qscope/{name}-v0", "env_kwargs": kwargs})
