"""Small environments whose right answers can be worked out by hand. Importing this file registers them."""

import os

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from torch import nn

from qscope.learning.networks.custom import register_network


class Counter(gym.Env):
    """Counts from 0 to `length`, in one array that it reuses."""

    def __init__(self, length=3, terminates=True, reward=1.0, raises_at=None, repeats=True):
        self.length, self.terminates, self.raises_at, self.repeats = length, terminates, raises_at, repeats
        self.reward = float(reward)
        self.observation_space = spaces.Box(0, length, (1,))
        self.action_space = spaces.Discrete(2)
        self.count = np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count[0] = 0 if self.repeats else int.from_bytes(os.urandom(2)) / 2**17
        return self.count, {}

    def step(self, action):
        self.count += 1
        if self.count[0] == self.raises_at:
            print("about to break")
            raise RuntimeError("the counter broke")
        done = bool(self.count[0] >= self.length)
        return self.count, self.reward, done and self.terminates, done and not self.terminates, {}


BREAKS_AFTER_ITS_TRIAL = {"length": 20, "raises_at": 10}


class Loop(gym.Env):
    """A deterministic MDP. Looping in the last state beats leaving, but only if the time limit bootstraps."""

    # MODEL[state][action] = (next state or None, reward)
    MODEL = (((1, 0.0), (None, 0.5)), ((2, -0.2), (0, 0.1)), ((2, 0.4), (None, 1.0)))
    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(3))
        return self.state, {}

    def step(self, action):
        following, reward = self.MODEL[self.state][action]
        self.state = following or 0
        return self.state, reward, following is None, False, {}

    @classmethod
    def optimal_q(cls, gamma):
        q = np.zeros((3, 2))
        for _ in range(200):
            q = np.array(
                [[r + (0 if s is None else gamma * q[s].max()) for s, r in row] for row in cls.MODEL]
            )
        return q


class Casino(gym.Env):
    """Any move leads into the casino, where each of 16 bets pays noise with mean 0. So Q* is 0 everywhere."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(16)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.inside = False
        return 0, {}

    def step(self, action):
        betting, self.inside = self.inside, True
        return 1, self.np_random.normal() if betting else 0.0, betting, False, {}


class Coins(gym.Env):
    """Two tosses of a fair coin, each of which pays the prize or nothing."""

    observation_space, action_space = spaces.Discrete(2), spaces.Discrete(1)

    def __init__(self, prize=1):
        self.prize = prize

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tosses = 0
        return 0, {}

    def step(self, action):
        self.tosses += 1
        return 1, float(self.prize * self.np_random.integers(2)), self.tosses == 2, False, {}


class Blindfold(gym.Env):
    """Pays for naming the side that is lit. Only its picture shows which: the observation is always 0."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Discrete(2)

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.side = int(self.np_random.integers(2))
        return np.zeros(2, np.float32), {}

    def step(self, action):
        reward, self.side = 1.0 if action == self.side else -1.0, int(self.np_random.integers(2))
        return np.zeros(2, np.float32), reward, False, False, {}

    def render(self):
        picture = np.zeros((42, 2, 21, 3), np.uint8)
        picture[:, self.side] = 255
        return picture.reshape(42, 42, 3)


class Sampled(gym.Env):
    """Random observations of a named space, and actions that do not start at 0. Rendering draws a number."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    SPACES = {  # noqa: RUF012
        "dict": lambda: spaces.Dict(b=spaces.Box(-1, 1, (2, 2)), a=spaces.Discrete(3, start=-1)),
        "tuple": lambda: spaces.Tuple([spaces.Discrete(2), spaces.MultiDiscrete([2, 3])]),
        "binary": lambda: spaces.MultiBinary(5),
        "scalar": lambda: spaces.Box(-1, 1, ()),
        "doubles": lambda: spaces.Box(-np.inf, np.inf, (3,), np.float64),
        "text": lambda: spaces.Text(4),
        "image": lambda: spaces.Box(0, 255, (30, 50, 3), np.uint8),
        "grey": lambda: spaces.Box(0, 255, (30, 50, 1), np.uint8),
        "channels first": lambda: spaces.Box(0, 255, (3, 30, 50), np.uint8),
        "counts": lambda: spaces.Box(0, 10, (2,), np.int64),
        "sequence": lambda: spaces.Sequence(spaces.Discrete(2)),
    }

    def __init__(self, space="dict", is_broken=False, render_mode=None):
        self.render_mode, self.is_broken = render_mode, is_broken
        self.observation_space, self.action_space = self.SPACES[space](), spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        return self.observation_space.sample(), self.np_random.random(), False, False, {}

    def render(self):
        assert not self.is_broken, "no picture"
        return self.np_random.integers(0, 255, (320, 320, 4), np.uint8)

    def close(self):
        assert not (self.is_broken and self._np_random), "cannot close"


gym.register("Counter-v0", entry_point=Counter)
gym.register("Loop-v0", entry_point=Loop, max_episode_steps=4)
gym.register("Casino-v0", entry_point=Casino)
gym.register("Coins-v0", entry_point=Coins)
gym.register("Blindfold-v0", entry_point=Blindfold, max_episode_steps=20, reward_threshold=16)
gym.register("Sampled-v0", entry_point=Sampled, max_episode_steps=20)


@register_network("noisy")
def noisy_network(input_shape, actions):
    """Has both random numbers and running statistics."""
    return nn.Sequential(
        nn.Linear(input_shape[0], 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, actions)
    )


@register_network("textbook")
class Textbook(nn.Module):
    """Flattens with `view`, and draws noise even in evaluation mode."""

    def __init__(self, input_shape, actions):
        super().__init__()
        self.conv, self.head = nn.Conv2d(input_shape[0], 2, 21, 21), nn.Linear(8, actions)

    def forward(self, x):
        x = self.conv(x)
        return self.head(x.view(len(x), -1) + torch.randn(8))


@register_network("plain")
def plain_network(input_shape, actions, extra=0):
    return nn.Sequential(nn.Linear(input_shape[0], 32), nn.Tanh(), nn.Linear(32, actions + extra))
