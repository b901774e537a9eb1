"""An environment and a network of your own. Load them with: qscope serve --import examples/corridor.py"""

import math

import gymnasium as gym
import numpy as np
from torch import nn

from qscope.learning.networks.custom import register_network


class Corridor(gym.Env):
    """Walk to the door on the right. Each step costs a point."""

    # All optional. Without "rgb_array", the dashboard draws the observation as bars.
    metadata = {  # noqa: RUF012
        "render_modes": ["rgb_array"],
        "render_fps": 8,
        "action_names": ["left", "right"],
        "feature_names": ["position"],
    }

    def __init__(self, length=10, render_mode=None):
        self.length, self.render_mode = length, render_mode
        self.observation_space = gym.spaces.Box(0.0, 1.0, (1,))
        self.action_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        # Take all chance from self.np_random: qscope rebuilds an episode from its seed and its actions.
        super().reset(seed=seed)
        self.position = int(self.np_random.integers(3))
        return self._observe(), {}

    def step(self, action):
        self.position = max(0, self.position + (1 if action == 1 else -1))
        return self._observe(), -1.0, self.position == self.length, False, {}

    def _observe(self):
        return np.array([self.position / self.length], np.float32)

    def render(self):
        cells = np.full((1, self.length + 1, 3), 40, np.uint8)
        cells[0, -1] = (230, 159, 0)
        cells[0, self.position] = (86, 180, 233)
        return cells.repeat(24, axis=0).repeat(24, axis=1)


gym.register("Corridor-v0", entry_point=Corridor, max_episode_steps=100)


@register_network("normed")
def normed_network(input_shape, actions, width=64):
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(math.prod(input_shape), width),
        nn.LayerNorm(width),
        nn.ReLU(),
        nn.Linear(width, actions),
    )
