"""Train SB3's or SBX's DQN, or sb3-contrib's QR-DQN, on a qscope config, and print the result as JSON.

Runs in the peers' own environment: python peer.py LIBRARY THREADS < config.json
"""

import json
import sys
import time

import ale_py
import gymnasium as gym
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack

gym.register_envs(ale_py)


class Stopwatch(BaseCallback):
    """Times the steps after `first`, by when updates have begun and anything compiled is ready."""

    def __init__(self, first):
        super().__init__()
        self.first = first

    def _on_step(self):
        self.now = time.perf_counter()
        if self.num_timesteps == self.first:
            self.began = self.now
        return True


def make_env(config, seed, for_training):
    if not config["atari"]:
        return make_vec_env(config["env"], seed=seed)
    # Without a frame skip of their own, v0 ids are as sticky as v5, and v4 ids not at all.
    version = "v0" if config["atari"]["sticky_actions"] else "v4"
    env_id = config["env"].removeprefix("ALE/").replace("-v5", f"NoFrameskip-{version}")
    protocol = {"terminal_on_life_loss": for_training, "clip_reward": for_training}
    return VecFrameStack(make_atari_env(env_id, seed=seed, wrapper_kwargs=protocol), 4)


def make_model(library, config):
    options = {} if config["atari"] else {"net_arch": config["network"]["hidden"]}
    if config["head"]["kind"] == "quantile":
        from sb3_contrib import QRDQN as DQN

        options["n_quantiles"] = config["head"]["quantiles"]
    elif library == "sbx":
        from sbx import DQN  # its two hidden layers both take the first width
    else:
        from stable_baselines3 import DQN
    if config["loss"] == "mse":  # Stable-Baselines3 has no setting for its loss
        torch.nn.functional.smooth_l1_loss = torch.nn.functional.mse_loss
    clipping = {"max_grad_norm": config["max_grad_norm"] or float("inf")} if library == "sb3" else {}
    return DQN(
        "CnnPolicy" if config["atari"] else "MlpPolicy",
        make_env(config, config["seed"], for_training=True),
        learning_rate=config["optimizer"]["lr"],
        buffer_size=config["replay"]["capacity"],
        learning_starts=config["learning_starts"],
        batch_size=config["batch_size"],
        gamma=config["gamma"],
        train_freq=config["train_every"],
        gradient_steps=config["gradient_steps"],
        target_update_interval=config["target"]["every"],
        exploration_fraction=config["exploration"]["steps"] / config["total_steps"],
        exploration_final_eps=config["exploration"]["end"],
        policy_kwargs=options,
        seed=config["seed"],
        device=config["device"],
        **clipping,
    )


def main(library, threads):
    job = json.load(sys.stdin)
    config, result = job["config"], {}
    torch.set_num_threads(int(threads))
    model, stopwatch = make_model(library, config), Stopwatch(job["timed_from"])
    model.learn(config["total_steps"], callback=stopwatch)
    result["steps_per_second"] = (model.num_timesteps - stopwatch.first) / (stopwatch.now - stopwatch.began)
    if job["episodes"]:
        model.exploration_rate = config["evaluation"]["epsilon"]
        env = make_env(config, 2_000_000, for_training=False)
        result["score"] = float(evaluate_policy(model, env, job["episodes"], deterministic=False)[0])
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
