import random

import gymnasium as gym
import numpy as np
import pytest
import torch

from qscope.envs.base import Env, ObservationSpec
from qscope.envs.pictures import shrink
from qscope.envs.registry import registered
from qscope.envs.runner import Runner
from qscope.inspection.saliency import over_whole_screen
from tests.learning.helpers import config_of


def game_of(env="ALE/Breakout-v5", **changes):
    return Runner(config_of({"env": env, "preset": "plain", "device": "cpu"}, **changes))


def play_randomly(game, seed, most=5000):
    rng, outcomes = random.Random(seed), []
    game.reset(seed)
    while len(outcomes) < most and not (outcomes and outcomes[-1].done):
        outcomes.append(game.step(rng.randrange(len(game.env.actions))))
    return outcomes


class ThreeLives(Env):
    observation_spec, max_steps = ObservationSpec((1,), np.uint8), 99
    render = frame_of = None

    def reset(self, seed):
        self.rewards = [20.0, 20.0, -5.0]
        return np.uint8([0])

    def step(self, action):
        return np.uint8([0]), self.rewards.pop(0), not self.rewards, False, True


def test_people_see_the_raw_score_of_a_whole_game():
    game = Runner(config_of({"env": "ALE/Pong-v5"}), ThreeLives())
    game.reset(0)
    outcomes = [game.step(0) for _ in range(3)]
    assert [(o.reward, o.terminal, o.done) for o in outcomes] == [
        (1, True, False),
        (1, True, False),
        (-1, True, True),
    ]
    assert (game.record(3).score, game.record(3).length) == (35, 3)


def test_a_real_game_has_clipped_rewards_and_one_terminal_a_life():
    game = game_of("ALE/SpaceInvaders-v5")
    outcomes = play_randomly(game, 0)
    assert sum(outcome.terminal for outcome in outcomes) == 3
    assert {outcome.reward for outcome in outcomes} == {0, 1}
    assert (
        game.score == sum(outcome.raw_reward for outcome in outcomes) >= 5 * sum(o.reward for o in outcomes)
    )


def test_lives_and_clipping_can_be_turned_off():
    game = game_of("ALE/SpaceInvaders-v5", atari={"terminal_on_life_loss": False, "clip_rewards": False})
    outcomes = play_randomly(game, 0)
    assert sum(outcome.terminal for outcome in outcomes) == 1
    assert sum(outcome.reward for outcome in outcomes) == game.score


@pytest.mark.parametrize(("fire", "lives_lost"), [(True, 5), (False, 0)])
def test_breakout_waits_for_fire_and_a_time_limit_is_not_terminal(fire, lives_lost):
    game = game_of(atari={"fire_to_start": fire, "max_frames": 3000})
    game.reset(0)
    outcomes = [game.step(0)]
    while not outcomes[-1].done:
        outcomes.append(game.step(0))
    assert sum(outcome.terminal for outcome in outcomes) == lives_lost


def test_frames_equal_the_max_of_gymnasiums_last_two_screens():
    settings = {"atari": {"noop_max": 0, "fire_to_start": False}}
    game = game_of("PongNoFrameskip-v4", **settings)
    observation = config_of({"env": "ALE/Pong-v5", "preset": "plain"}).observation
    reference = gym.make("PongNoFrameskip-v4", obs_type="grayscale")
    reference.reset(seed=0)
    game.reset(0)
    for step in range(150):
        action = step // 5 % 6
        screens, rewards, *_ = zip(*(reference.step(action) for _ in range(4)), strict=True)
        outcome = game.step(action)
        assert outcome.raw_reward == sum(rewards)
        np.testing.assert_array_equal(outcome.frame, shrink(np.maximum(*screens[2:]), observation))


@pytest.mark.parametrize("env", ["Pong-v0", "Pong-v4", "PongNoFrameskip-v4", "ale/pong-V5"])
def test_spellings_of_an_id_differ_in_stickiness_alone(env):
    sticky = 0 if env.endswith("-v4") else 0.25
    games = game_of(env), game_of("ALE/Pong-v5", atari={"sticky_actions": sticky})
    for game in games:
        play_randomly(game, 3, most=100)
    assert games[0].record(0) == games[1].record(0)


def test_no_ops_and_sticky_actions_follow_the_seed():
    def last_frames(**atari):
        game, frames = game_of("PongNoFrameskip-v4", atari=atari), set()
        for seed in range(4):
            game.reset(seed)
            frames.add([game.step(2 + step % 3) for step in range(60)][-1].frame.tobytes())
        return len(frames)

    assert last_frames(noop_max=0) == 1
    assert last_frames(noop_max=30) > 1
    assert last_frames(noop_max=0, sticky_actions=0.25) > 1


def test_ram_is_the_state():
    game = game_of(observation={"kind": "state"})
    play_randomly(game, 0, most=10)
    np.testing.assert_array_equal(game.state, [game.env.ale.getRAM()])


GAMES = [name for name in registered() if name.startswith("ALE/")]
QUICK_GAMES = ("ALE/Pong-v5", "ALE/Breakout-v5", "ALE/Seaquest-v5")


@pytest.mark.parametrize(
    "env", [g if g in QUICK_GAMES else pytest.param(g, marks=pytest.mark.slow) for g in GAMES]
)
def test_an_episode_plays_back_whatever_came_before(env):
    first, second = (game_of(env, atari={"sticky_actions": 0.25}) for _ in range(2))
    play_randomly(first, 1, most=200)
    outcomes = play_randomly(first, 2, most=200)
    episode = first.record(0)
    for played, replayed in zip(outcomes, second.play_back(episode), strict=True):
        np.testing.assert_array_equal(played.frame, replayed.frame)
    assert second.repeats(episode)


def test_quick_pong_sees_the_court_and_not_the_score():
    env = game_of("ALE/Pong-v5", preset="quick").env
    black = np.zeros((210, 160, 3), np.uint8)
    around, top_of_court = black.copy(), black.copy()
    around[:34] = around[194:] = top_of_court[34:38] = 255
    assert env.frame_of(around).max() == 0
    assert env.frame_of(top_of_court).any(1).tolist() == [True] + [False] * 41

    heat = over_whole_screen(torch.ones(42, 42), env.observation_spec.crop)
    assert heat[:, 0].tolist() == [0] * 9 + [1] * 42 + [0] * 4  # 34, 160 and 16 rows, at 42 to 160


@pytest.mark.parametrize(("game", "lines"), [("Breakout", 32), ("Pacman", 19), ("Skiing", 0)])
def test_quick_cuts_a_scoreboard_away_but_no_maze(game, lines):
    """Breakout's wall ends at line 32, and Pacman's maze begins at 19. Skiing scores at every step."""
    runner = game_of(f"ALE/{game}-v5", preset="quick")
    assert round(runner.env.observation_spec.crop[0] * len(runner.env.render())) == lines
