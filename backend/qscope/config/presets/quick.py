"""The `quick` preset: qscope's own settings, tuned for wall time. benchmarks/ measures them."""

from typing import Any

from qscope.config.merging import Share, merge
from qscope.config.networks import NATURE_CONV, NATURE_SMALLEST_FRAME
from qscope.config.presets.task import LARGEST_GRID, Task

# MSE, because Huber learns a median, and shrugs off the rare fall that a policy most needs to know about.
# The rate falls to almost nothing, because it is the last checkpoint that is scored.
_COMMON: dict[str, Any] = {
    "total_steps": 150_000,
    "double": True,
    "n_step": 3,
    "loss": "mse",
    "batch_size": 64,
    "learning_starts": 2000,
    "train_every": 4,
    "max_grad_norm": 10,
    "precision": "auto",
    "network": {"kind": "mlp", "dueling": True},
    "head": {"kind": "scalar"},
    "optimizer": {"kind": "adam", "lr": 1e-3, "schedule": "linear"},
    "replay": {"kind": "uniform", "capacity": 100_000},
    "target": {"kind": "hard", "every": 200},
    "exploration": {"kind": "epsilon_greedy", "end": 0.03, "steps": Share(0.2), "patience": 4000},
    "observation": {"kind": "state", "normalize": True},
}

# Multi-step returns are true only to recent play, and leave too little to overestimate to be worth Double
# DQN's extra pass. A larger batch, half as often, saves the fixed cost of an update.
_MULTI_STEP = {"double": False, "train_every": 8, "replay": {"capacity": 30_000}}

# Adam's step does not depend on the gradient's size, unless that is clipped or is as small as its ε.
_IN_ANY_UNITS = {"head": {"normalize": True}, "max_grad_norm": None, "optimizer": {"eps": 1e-16}}

# Layer normalisation copes with states far beyond those of the warm-up, and held actions find sparse rewards.
_VECTOR = merge(
    _COMMON,
    _MULTI_STEP,
    {
        "batch_size": 128,
        "learning_starts": 1000,
        "network": {"hidden": [128, 128], "layer_norm": True},
        "exploration": {"end": 0.004, "hold": 100},
    },
)

# Grid worlds punish a wrong action at once, and multi-step returns would blame it on the actions before.
_DISCRETE_STATES = merge(
    _COMMON,
    {
        "total_steps": 60_000,
        "n_step": 1,
        "network": {"hidden": [64]},
        "optimizer": {"lr": 3e-3},
        "exploration": {"end": 0.1},
        "observation": {"normalize": False},
    },
)

# All that is known of an environment by its name: how long Gymnasium's own need.
_STEPS = {
    "CartPole": 50_000,
    "Acrobot": 100_000,
    "MountainCar": 100_000,
    "LunarLander": 200_000,
    "Taxi": 100_000,
    "Pong": 600_000,
}

# Games on a grid are short, and so is the horizon.
_GRID = merge(
    _COMMON,
    _MULTI_STEP,
    {
        "total_steps": 120_000,
        "num_envs": 8,
        "gamma": 0.98,
        "precision": "float32",
        "network": {"layer_norm": True},
        "optimizer": {"lr": 1.5e-3},
        "target": {"every": 400},
        "exploration": {"end": 0.02},
    },
)

# Steps are dear, so each is learned from more often, and several copies can step at once.
_SLOW = {
    "total_steps": 20_000,
    "num_envs": 8,
    "learning_starts": 500,
    "batch_size": 64,
    "train_every": 1,
    "double": True,
    "optimizer": {"lr": 5e-4},
    "evaluation": {"episodes": 2},
}

_TABLE = {"optimizer": {"lr": 0.1}}
_LINEAR = {"optimizer": {"lr": 0.02}}

# Small frames and a small network, as a CPU learns more in a minute from many cheap updates. Long returns
# first tie a point to the action that won it, and short ones then tell similar actions apart.
_SCREEN = merge(
    _COMMON,
    _MULTI_STEP,
    {
        "total_steps": 300_000,
        "num_envs": 16,
        "n_step": 10,
        "final_n_step": 3,
        "n_step_decay_steps": Share(0.5),
        "learning_starts": 5000,
        "network": {
            "kind": "cnn",
            "conv": [
                {"channels": 16, "kernel": 4, "stride": 2},
                {"channels": 32, "kernel": 4, "stride": 2},
                {"channels": 32, "kernel": 3, "stride": 2},
            ],
            "hidden": [256],
            "layer_norm": True,
        },
        "optimizer": {"final_fraction": 0.05},
        "replay": {"kind": "prioritized", "alpha": 0.5, "capacity": 50_000},
        "target": {"every": 1000},
        "exploration": {"end": 0.004, "steps": Share(0.05), "hold": 100},
        "observation": {"kind": "pixels", "size": 42, "frame_stack": 4, "differences": True},
        "evaluation": {"episodes": 2},
    },
)

_ATARI = {
    "total_steps": 1_000_000,
    "atari": {"fire_to_start": True},
    "evaluation": {"episodes": 2, "epsilon": 0.001},
}
_ATARI_RAM = {"num_envs": 8, "observation": {"frame_stack": 2}}
# Atari's clipped rewards have known units, and Huber's bend and Adam's ε can be fixed.
_CLIPPED_REWARDS = {"loss": "huber", "optimizer": {"eps": 1e-5}}
# An emulator's step costs little beside an update, so fresh play teaches more in a minute than replay does.
_EMULATED = {"train_every": 16}

# A GPU has time to spare for the Nature network and a large batch, but needs more emulators to feed it.
_ON_A_GPU = {
    "num_envs": 32,
    "batch_size": 128,
    "network": {"conv": [layer.model_dump() for layer in NATURE_CONV], "hidden": [512]},
    "optimizer": {"lr": 5e-4},
    "replay": {"capacity": 150_000},
    "observation": {"size": 84},
}


def quick(task: Task) -> dict[str, Any]:
    name = task.env.removeprefix("ALE/").rpartition("-v")[0].removesuffix("NoFrameskip")
    steps = {"total_steps": _STEPS[name]} if name in _STEPS else {}
    if task.pixels and task.atari:
        is_large = task.on_gpu and (task.frame_size or 84) >= NATURE_SMALLEST_FRAME
        return merge(_SCREEN, _ATARI, _CLIPPED_REWARDS, _EMULATED, _ON_A_GPU if is_large else steps)
    units = _IN_ANY_UNITS if task.optimizer == "adam" else {}
    if task.image and min(task.image[:2]) <= LARGEST_GRID:
        return merge(_GRID, units, {"observation": {"normalize": not task.discrete_states}})
    if task.pixels or task.image:
        return merge(_SCREEN, units)
    return merge(
        _DISCRETE_STATES if task.discrete_states else _VECTOR,
        units,
        merge(_ATARI, _ATARI_RAM) if task.atari else steps,
        _SLOW if task.is_slow else {},
        {"observation": {"frame_stack": 2}} if task.hides_motion and task.approximator != "tabular" else {},
        {"tabular": _TABLE, "linear": _LINEAR}.get(task.approximator or "", {}),
    )
