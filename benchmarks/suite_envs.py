"""Tasks as a user would bring them: under names that qscope does not know. Importing this registers them."""

from collections.abc import Callable

import flappy_bird_gymnasium  # noqa: F401
import gymnasium as gym
import highway_env  # noqa: F401
import minatar.gym
import minigrid  # noqa: F401
import numpy as np
from gymnasium.wrappers import TransformObservation, TransformReward

Wrap = Callable[[gym.Env], gym.Env]
IDS: dict[str, str] = {}

minatar.gym.register_envs()


def _rewards_times(factor: float) -> Wrap:
    return lambda env: TransformReward(env, lambda reward: factor * reward)


def _features(kept: list[int], factor: float = 1) -> Wrap:
    space = gym.spaces.Box(-np.inf, np.inf, (len(kept),))
    return lambda env: TransformObservation(env, lambda state: factor * state[kept], space)


def _bring(name: str, env_id: str, wrap: Wrap = lambda env: env, **kwargs: object) -> None:
    def make(render_mode: str | None = None) -> gym.Env:
        return wrap(gym.make(env_id, render_mode=render_mode, max_episode_steps=-1, **kwargs))

    IDS[name] = f"Brought{len(IDS)}-v0"
    gym.register(IDS[name], make, max_episode_steps=gym.spec(env_id).max_episode_steps or 10_000)


_bring("MountainCar", "MountainCar-v0")
_bring("Acrobot", "Acrobot-v1")
_bring("CartPole", "CartPole-v1")
_bring("CartPole-x1000", "CartPole-v1", _rewards_times(1000))
_bring("CartPole-x0.001", "CartPole-v1", _rewards_times(0.001))
_bring("CartPole-in-km", "CartPole-v1", _features([0, 1, 2, 3], 0.001))
_bring("CartPole-blind", "CartPole-v1", _features([0, 2]))
_bring("Pendulum", "Pendulum-v1")
_bring("Flappy", "FlappyBird-v0", use_lidar=False)
IDS |= {
    "LunarLander": "LunarLander-v3",
    "highway": "highway-fast-v0",
    "Breakout": "MinAtar/Breakout-v1",
    "SpaceInvaders": "MinAtar/SpaceInvaders-v1",
    "DoorKey-5x5": "MiniGrid-DoorKey-5x5-v0",
    "DoorKey-6x6": "MiniGrid-DoorKey-6x6-v0",
    "LavaGap": "MiniGrid-LavaGapS5-v0",
}
