"""Stable-Baselines3's DQN, watched.

python examples/sb3_loop.py [STEPS]
"""

import sys

import torch
from stable_baselines3 import DQN

import qscope

torch.set_num_threads(1)
model = DQN("MlpPolicy", "CartPole-v1", learning_rate=1e-3, target_update_interval=250, seed=0)
model.learn(int(sys.argv[1]) if sys.argv[1:] else 50_000, callback=qscope.sb3.Watch("Stable-Baselines3"))
