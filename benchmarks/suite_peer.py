"""Train SB3 at its defaults, and print its score: python -m benchmarks.suite_peer PPO ENV SECONDS"""

import sys
import time
from statistics import mean

import gymnasium as gym
import numpy as np
import stable_baselines3
import torch
from gymnasium.wrappers import FilterObservation, FlattenObservation, TransformAction

import benchmarks.suite_envs  # noqa: F401
from qscope.config.scoring import FINAL_SEED


def make_env(env_id: str) -> gym.Env:
    """With the bins that qscope uses, and without MiniGrid's text."""
    env = gym.make(env_id)
    if isinstance(env.observation_space, gym.spaces.Dict):
        env = FilterObservation(env, ["image", "direction"])
    if isinstance(space := env.action_space, gym.spaces.Box):
        env = TransformAction(env, np.linspace(space.low, space.high, 5).__getitem__, gym.spaces.Discrete(5))
    return FlattenObservation(env)


def play(model: stable_baselines3.DQN | stable_baselines3.PPO, env: gym.Env, seed: int) -> float:
    observation, score, done = env.reset(seed=seed)[0], 0.0, False
    while not done:
        action = int(model.predict(observation, deterministic=True)[0])
        observation, reward, terminated, truncated, _ = env.step(action)
        score, done = score + float(reward), terminated or truncated
    return score


def main(algorithm: str, env_id: str, seconds: str) -> None:
    torch.set_num_threads(1)
    model = getattr(stable_baselines3, algorithm)("MlpPolicy", make_env(env_id), seed=0, device="cpu")
    began = time.perf_counter()

    def has_time(*_: object) -> bool:
        return time.perf_counter() - began < float(seconds)

    def by_the_clock(_remaining: float) -> float:
        """DQN's ε falls over the first tenth of its run, whose number of steps is not known here."""
        return usual(1 - (time.perf_counter() - began) / float(seconds))

    if usual := getattr(model, "exploration_schedule", None):
        model.exploration_schedule = by_the_clock
    model.learn(10**9, callback=has_time)
    env = gym.wrappers.TimeLimit(make_env(env_id), 10_000)
    print(mean(play(model, env, seed) for seed in range(FINAL_SEED, FINAL_SEED + 20)))


if __name__ == "__main__":
    main(*sys.argv[1:])
