"""An environment that asks for more memory than any machine has, for a server's --import."""

import gymnasium
import torch
from gymnasium.envs.classic_control import CartPoleEnv


class Greedy(CartPoleEnv):
    def __init__(self, device, render_mode=None):
        super().__init__(render_mode=render_mode)
        self._device, self._steps = device, 0

    def step(self, action):
        self._steps += 1
        if self._steps == 700:
            torch.empty(2**50, device=self._device)
        return super().step(action)


gymnasium.register("Greedy-v0", entry_point=Greedy, max_episode_steps=50)
