"""A user's environment and network, as the recorded runs had them."""

import math

import gymnasium as gym
import numpy as np
from torch import nn

from qscope.learning.networks.custom import register_network


class Ramp(gym.Env):
    observation_space = gym.spaces.Box(-1.0, 1.0, (1,))
    action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.height = int(self.np_random.integers(-2, 3))
        return np.float32([self.height / 5]), {}

    def step(self, action):
        self.height += 2 * action - 1
        return np.float32([self.height / 5]), float(self.height == 5), abs(self.height) == 5, False, {}


gym.register("Ramp-v0", entry_point=Ramp, max_episode_steps=40)


@register_network("wide")
def wide(input_shape, actions):
    layers = nn.Linear(math.prod(input_shape), 64), nn.Tanh(), nn.Linear(64, 65), nn.Tanh()
    return nn.Sequential(nn.Flatten(), *layers, nn.Linear(65, actions))
