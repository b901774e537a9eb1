"""DQN as homework has it: one environment, a loop over episodes, and resets with no seed.

python examples/own_loop.py [EPISODES]
"""

import math
import random
import sys
from collections import deque
from copy import deepcopy

import gymnasium as gym
import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

import qscope

EPISODES = int(sys.argv[1]) if sys.argv[1:] else 250
CONFIG = {"GAMMA": 0.99, "LR": 5e-4, "BATCH_SIZE": 64, "TAU": 0.01, "EPS_END": 0.05}


class Network(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.first, self.second, self.out = nn.Linear(features, 64), nn.Linear(64, 64), nn.Linear(64, actions)

    def forward(self, x):
        return self.out(F.relu(self.second(F.relu(self.first(x)))))


def learn():
    if len(memory) < CONFIG["BATCH_SIZE"]:
        return None
    columns = zip(*random.sample(memory, CONFIG["BATCH_SIZE"]), strict=True)
    states, actions, rewards, next_states, ends = (torch.tensor(np.array(each)) for each in columns)
    with torch.no_grad():
        targets = rewards.float() + CONFIG["GAMMA"] * target(next_states).amax(1) * ~ends
    loss = F.smooth_l1_loss(online(states).gather(1, actions[:, None])[:, 0], targets)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    for slow, fast in zip(target.parameters(), online.parameters(), strict=True):
        slow.data.lerp_(fast.data, CONFIG["TAU"])
    return loss


random.seed(0)
torch.manual_seed(0)
torch.set_num_threads(1)
env = gym.make("CartPole-v1")
env.reset(seed=0)
env.action_space.seed(0)
online = Network(env.observation_space.shape[0], env.action_space.n)
target, memory = deepcopy(online), deque(maxlen=20_000)
optimizer = torch.optim.Adam(online.parameters(), CONFIG["LR"])

run = qscope.watch(env, online, name="homework", config=CONFIG)
env = run.env

steps = 0
for _ in range(EPISODES):
    (state, _), done = env.reset(), False
    while not done:
        epsilon = max(CONFIG["EPS_END"], math.exp(-steps / 2000))
        is_random = random.random() < epsilon
        action = env.action_space.sample() if is_random else online(torch.tensor(state)).argmax().item()
        next_state, reward, terminated, truncated, _ = env.step(action)
        memory.append((state, action, reward, next_state, terminated))
        state, done, steps = next_state, terminated or truncated, steps + 1
        run.log(loss=learn(), epsilon=epsilon)
