"""The presets that learn a distribution of returns, as changes to `plain`."""

from typing import Any

from qscope.config.merging import Share, merge
from qscope.config.presets.task import Task

_RAINBOW = {
    "head": {"kind": "categorical"},
    "double": True,
    "n_step": 3,
    "network": {"dueling": True},
    "replay": {"kind": "prioritized", "alpha": 0.5},
    "exploration": {"kind": "noisy"},
    "evaluation": {"epsilon": 0.0},
}
METHODS: dict[str, dict[str, Any]] = {
    "c51": {"head": {"kind": "categorical"}},
    "qr-dqn": {"head": {"kind": "quantile", "kappa": 1.0}},
    "rainbow": _RAINBOW,
    "der": merge(_RAINBOW, {"n_step": 10}),
}

_CLIPPED_RETURNS = {"low": -10, "high": 10}
_AFTER_WARM_UP = Share(1.0, of="learning_starts")
_ATARI = {"total_steps": 50_000_000, "learning_starts": 20_000, "atari": {"fire_to_start": False}}
_ON_ATARI: dict[str, dict[str, Any]] = {
    "c51": {  # Dopamine's c51.gin
        "head": _CLIPPED_RETURNS,
        "optimizer": {"lr": 2.5e-4, "eps": 3.125e-4},
        "target": {"every": 8000},
        "exploration": {"steps": 250_000, "delay": _AFTER_WARM_UP},
        "evaluation": {"epsilon": 0.001},
    },
    "qr-dqn": {  # the paper
        "head": {"quantiles": 200},
        "learning_starts": 50_000,
        "optimizer": {"lr": 5e-5, "eps": 3.125e-4},
        "target": {"every": 10_000},
        "exploration": {"steps": 1_000_000, "delay": _AFTER_WARM_UP},
        "evaluation": {"epsilon": 0.001},
    },
    "rainbow": {  # dqn_zoo
        "head": _CLIPPED_RETURNS,
        "optimizer": {"lr": 6.25e-5, "eps": 1.5625e-4},
        "target": {"every": 8000},
        "max_grad_norm": 10,
        "exploration": {"sigma": 0.1},
        "evaluation": {"epsilon": 0.001},
    },
    "der": {  # Dopamine's DER.gin
        "head": _CLIPPED_RETURNS,
        "total_steps": 100_000,
        "learning_starts": 1600,
        "train_every": 1,
        "optimizer": {"lr": 1e-4, "eps": 1.5e-4},
        "target": {"every": 2000},
        "evaluation": {"epsilon": 0.001},
    },
}

# The rate falls to almost nothing, because it is the last checkpoint that is scored.
_ELSEWHERE = {
    "total_steps": 80_000,
    "network": {"hidden": [64, 64]},
    "learning_starts": 1000,
    "batch_size": 64,
    "train_every": 4,
    "optimizer": {"lr": 2e-3, "schedule": "linear"},
    "replay": {"capacity": 100_000},
    "target": {"every": 200},
    "observation": {"normalize": True},
    "exploration": {"end": 0.03, "steps": Share(0.2)},
    "evaluation": {"epsilon": 0.0},
}
_OTHER_PIXELS = {
    "total_steps": 300_000,
    "network": {"hidden": [512]},
    "batch_size": 32,
    "optimizer": {"lr": 2.5e-4},
    "target": {"every": 1000},
}
_OTHER_VECTORS: dict[str, dict[str, Any]] = {
    "c51": {"network": {"hidden": [128, 128]}, "optimizer": {"lr": 1e-3}, "exploration": {"end": 0.1}},
    "qr-dqn": {},
    "rainbow": {"total_steps": 50_000},  # it learns in fewer steps, each of which costs more
    "der": {"total_steps": 50_000},
}


def changes(name: str, task: Task) -> dict[str, Any]:
    """Off Atari, each keeps its method on sizes that learn CartPole."""
    if task.atari:
        return merge(_ATARI, METHODS[name], _ON_ATARI[name])
    sizes = _OTHER_PIXELS if task.pixels or task.image else _OTHER_VECTORS[name]
    return merge(_ELSEWHERE, METHODS[name], sizes)
