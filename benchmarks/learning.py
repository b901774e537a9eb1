"""Final scores, and the time from the request to that score. Every seed is reported."""

import time
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from benchmarks.contenders import resolved, serving, watch_training
from benchmarks.racing import Row, Wanted, listed, score_row, train_peer
from qscope.config.scoring import FINAL_SEED
from tests.support.server import Json, Server

# The score to reach, and the one that RL Baselines3 Zoo reports for its tuned DQN.
TASKS = {
    "CartPole-v1": (475, "Zoo 500"),
    "Acrobot-v1": (-90, "Zoo −76.6"),
    "MountainCar-v0": (-115, "Zoo −100.8"),
    "LunarLander-v3": (200, "Zoo 154"),
}
TOY_TEXT = ("FrozenLake-v1", "CliffWalking-v1", "Taxi-v4")


def final_score(server: Server, request: Json) -> tuple[float, float]:
    """With one viewer. The seconds include start-up and the final evaluation."""
    began = time.perf_counter()
    run_id, _ = watch_training(server, request)
    score = server.wait_for(run_id, "completed", timeout=3600)["final_score"]
    seconds = time.perf_counter() - began
    server.call("DELETE", f"/runs/{run_id}")
    return score, seconds


def _quick(server: Server, env: str, goal: float, peer: str) -> Row:
    results = (final_score(server, {"env": env, "seed": seed}) for seed in range(5))
    return score_row(env, results, goal, peer)


def quick_beside_zoo(wanted: Wanted) -> Iterator[Row]:
    with serving() as server:
        for env in filter(wanted, TASKS):
            yield _quick(server, env, *TASKS[env])
        for env in filter(wanted, TOY_TEXT):
            best = optimal_score(env)
            yield _quick(server, env, best - 0.1 * abs(best), f"optimal {best:.4g}".replace("-", "−"))


def optimal_score(env: str) -> float:
    """What the policy from value iteration scores on the final score's own episodes."""
    game = gym.make(env)
    model = game.unwrapped.P
    q = np.zeros((len(model), len(model[0])))
    for _ in range(500):
        values = q.max(1)
        for state, action in np.ndindex(q.shape):
            q[state, action] = sum(
                p * (r + 0.99 * values[s] * (not end)) for p, s, r, end in model[state][action]
            )
    total = 0.0
    for seed in range(FINAL_SEED, FINAL_SEED + 20):
        (state, _), terminated, truncated = game.reset(seed=seed), False, False
        while not (terminated or truncated):
            state, reward, terminated, truncated, _ = game.step(int(q[state].argmax()))
            total += reward
    return total / 20


def plain_beside_peer(wanted: Wanted) -> Iterator[Row]:
    """The whole preset on both sides. That includes MSE: with Huber, both end near 10."""
    with serving() as server:
        requests = [{"env": "CartPole-v1", "preset": "plain", "seed": seed} for seed in range(5)]
        ours = [final_score(server, request)[0] for request in requests]
        configs = [resolved(server, request) for request in requests]
    theirs = [train_peer("sb3", config, episodes=20)["score"] for config in configs]
    yield Row("CartPole-v1 `plain`, final scores", listed(ours), f"SB3 {listed(theirs)}")
