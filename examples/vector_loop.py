"""DQN in CleanRL's manner: one loop over steps, and a vector environment that resets itself.

python examples/vector_loop.py [STEPS]
"""

import random
import sys
from copy import deepcopy
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import qscope


@dataclass
class Args:
    total_timesteps: int = 100_000
    num_envs: int = 1
    seed: int = 1
    learning_rate: float = 2.5e-4
    gamma: float = 0.99
    buffer_size: int = 10_000
    batch_size: int = 128
    learning_starts: int = 1000
    train_frequency: int = 10
    target_network_frequency: int = 500
    end_e: float = 0.05


def build(args):
    """The environments and the network."""
    random.seed(args.seed)
    np.random.seed(args.seed)
    torch.manual_seed(args.seed)
    envs = gym.vector.SyncVectorEnv(
        [lambda: gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"))] * args.num_envs
    )
    envs.action_space.seed(args.seed)
    return envs, nn.Sequential(nn.Linear(4, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 2))


def train(args, envs, q_network, log):
    """Yields after each step."""
    target, optimizer = deepcopy(q_network), torch.optim.Adam(q_network.parameters(), args.learning_rate)
    replay, added = np.zeros((args.buffer_size, 11), np.float32), 0
    observations, _ = envs.reset(seed=args.seed)
    resetting = np.zeros(args.num_envs, bool)
    for step in range(args.total_timesteps // args.num_envs):
        if random.random() < max(args.end_e, 1 - 2 * step * args.num_envs / args.total_timesteps):
            actions = envs.action_space.sample()
        else:
            actions = q_network(torch.tensor(observations)).argmax(1).numpy()
        following, rewards, terminated, truncated, _ = envs.step(actions)
        for index in np.flatnonzero(~resetting):  # the step after an episode's last only resets
            row = replay[added % args.buffer_size]
            row[:4], row[4:8] = observations[index], following[index]
            row[8:] = actions[index], rewards[index], terminated[index]
            added += 1
        observations, resetting = following, terminated | truncated

        if added > args.learning_starts and step % args.train_frequency == 0:
            batch = torch.tensor(
                replay[np.random.randint(min(added, args.buffer_size), size=args.batch_size)]
            )
            with torch.no_grad():
                y = batch[:, 9] + args.gamma * target(batch[:, 4:8]).amax(1) * (1 - batch[:, 10])
            loss = (q_network(batch[:, :4]).gather(1, batch[:, 8:9].long())[:, 0] - y).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            log(loss=loss)
        if step % args.target_network_frequency == 0:
            target.load_state_dict(q_network.state_dict())
        yield


if __name__ == "__main__":
    torch.set_num_threads(1)
    args = Args(*map(int, sys.argv[1:]))
    envs, q_network = build(args)
    with qscope.watch(envs, q_network, name="vector loop", config=args) as run:
        for _ in train(args, run.env, q_network, run.log):
            pass
