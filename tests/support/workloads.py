"""Small run configs that pin what tests depend on, so that retuning a preset breaks nothing."""

from pathlib import Path

FAULTY_ENVS = str(Path(__file__).with_name("faulty_envs.py"))

SMALL = {
    "env": "CartPole-v1",
    "preset": "plain",
    "device": "cpu",
    "total_steps": 2000,
    "learning_starts": 200,
    "train_every": 4,
    "batch_size": 32,
    "metrics_every": 50,
    "network": {"kind": "mlp", "hidden": [32]},
    "replay": {"kind": "uniform", "capacity": 5000},
    "exploration": {"steps": 1000},
    "evaluation": {"episodes": 2},
    "checkpoint": {"every": 500},
}

# Trains for some seconds and is saved often, so there is time to interrupt it.
INTERRUPTIBLE = SMALL | {
    "total_steps": 45_000,
    "train_every": 2,
    "checkpoint": {"every": 5000, "recovery_seconds": 0.3},
}

ENDLESS = SMALL | {"total_steps": 10**8, "checkpoint": {"every": 10**6}, "evaluation": {"episodes": 0}}

ATARI = {
    "env": "ALE/Pong-v5",
    "device": "cpu",
    "threads": 1,
    "total_steps": 2400,
    "learning_starts": 200,
    "num_envs": 2,
    "replay": {"kind": "uniform", "capacity": 1500},
    "atari": {"max_frames": 600, "sticky_actions": 0.25},
    "evaluation": {"episodes": 1},
    "checkpoint": {"every": 600, "recovery_seconds": 0.5},
}


def faulty(fault: str, **env_kwargs: object) -> dict[str, object]:
    return SMALL | {"env": "Faulty-v0", "env_kwargs": {"fault": fault, **env_kwargs}}
