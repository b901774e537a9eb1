"""Environments, networks and loops as users write them."""

import random

import gymnasium as gym
import numpy as np
import torch
from torch import nn


def mlp(inputs=4, actions=2):
    return nn.Sequential(nn.Linear(inputs, 16), nn.ReLU(), nn.Linear(16, actions))


class Ladder(gym.Env):
    """As in a notebook: never registered, and careless with random numbers. It reuses its observation."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    observation_space, action_space = gym.spaces.Box(0, 9, (4,)), gym.spaces.Discrete(2)

    def __init__(self):
        self.rng, self.state, self.rungs = np.random.default_rng(0), np.zeros(4, np.float32), 5

    def reset(self):
        self.state[:] = 0, self.rng.random(), random.random(), np.random.rand()
        return self.state, {}

    def step(self, action):
        self.state[0] += 1
        return self.state, float(action), bool(self.state[0] == self.rungs), False, {}

    def render(self):
        return np.full((8, 8, 3), self.rng.random() * random.random() * np.random.rand())


def play(env, steps, choose=lambda step: step % 3 % 2):
    """Returns the scores of the episodes that ended."""
    scores, score = [], 0.0
    env.reset()
    for step in range(steps):
        _, reward, terminated, truncated, _ = env.step(choose(step))
        score += reward
        if terminated or truncated:
            scores.append(score)
            score = 0.0
            env.reset()
    return scores


class Touchy(nn.Module):
    """Any further forward pass would change how it learns."""

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 2)
        )
        self.register_buffer("calls", torch.zeros(()))
        self.last = None

    def forward(self, x):
        self.calls += 1
        self.last = self.body(x) + torch.randn(2) * random.random() * np.random.rand() / self.calls
        return self.last


def learn(env, network, steps):
    """Returns all of the network's state."""
    optimizer, (state, _) = torch.optim.SGD(network.parameters(), 0.01), env.reset()
    for _ in range(steps):
        q = network(torch.tensor(np.array([state, state + 1])))[0]
        action = env.action_space.sample() if random.random() < 0.3 else int(q.argmax())
        state, reward, terminated, truncated, _ = env.step(action)
        optimizer.zero_grad()
        (network.last[0, action] - reward).square().backward()
        optimizer.step()
        if terminated or truncated:
            state, _ = env.reset()
    return {name: each.tolist() for name, each in network.state_dict().items()}
