"""The presets that reproduce published settings, and the choice of a preset's values for a task."""

from typing import Any

from qscope.config.merging import Share, merge
from qscope.config.networks import NATURE_CONV, NATURE_SMALLEST_FRAME
from qscope.config.presets import distributional
from qscope.config.presets.quick import quick
from qscope.config.presets.task import LARGEST_GRID, Task
from qscope.config.run import PresetName

PRESET_DESCRIPTIONS: dict[PresetName, str] = {
    "quick": "Tuned for the shortest wait, with a dueling head, multi-step returns and a falling rate.",
    "plain": "Vanilla DQN with CleanRL's settings. The baseline to change one thing from.",
    "dqn-2015": "DQN as published in Nature (Mnih et al. 2015).",
    "double-dqn-2016": "The tuned Double DQN (van Hasselt et al. 2016), which overestimates less.",
    "per-2016": "Double DQN with proportional prioritised replay (Schaul et al. 2016).",
    "c51": "Learns the distribution of returns, over 51 fixed atoms (Bellemare et al. 2017).",
    "qr-dqn": "Learns the distribution of returns, as quantiles (Dabney et al. 2018).",
    "rainbow": "Double, dueling, multi-step, prioritised, categorical and noisy (Hessel et al. 2018).",
    "der": "Data-efficient Rainbow, for 100,000 steps of Atari (van Hasselt et al. 2019).",
}

# On smaller frames a preset's own convolutions would run out of pixels, so padded ones stand in.
_SMALLEST_FRAME = {"quick": 18}
_CONV_FOR_ANY_FRAME = [{"channels": count, "kernel": 3, "stride": 2, "padding": 1} for count in (16, 32)]


def preset_values(name: PresetName, task: Task) -> dict[str, Any]:
    if name in distributional.METHODS:
        values = merge(_plain(task), distributional.changes(name, task))
    else:
        values = quick(task) if name == "quick" else _plain(task) if name == "plain" else _paper(name, task)
    if task.atari:
        values = merge({"atari": {"sticky_actions": task.sticky_actions}}, values)
    if task.pixels and task.frame_size and task.frame_size < _SMALLEST_FRAME.get(name, NATURE_SMALLEST_FRAME):
        values = merge(values, {"network": {"conv": _CONV_FOR_ANY_FRAME}})
    if task.image:
        values = merge(values, _for_image(*task.image))
    if task.env.startswith("CarRacing-"):
        return merge(values, {"env_kwargs": {"continuous": False}})
    return values


def _for_image(height: int, width: int, channels: int) -> dict[str, Any]:
    """Convolutions that suit its size. Only a lone photo needs earlier ones, to show what moves."""
    side, is_photo = min(height, width), channels in (1, 3)
    network: dict[str, Any] = {"kind": "cnn"}
    if side <= LARGEST_GRID:  # as in MinAtar (Young and Tian 2019): every cell counts, so there is no stride
        network |= {"conv": [{"channels": 16, "kernel": 3, "padding": int(side < 7)}], "hidden": [128]}
    elif side < NATURE_SMALLEST_FRAME:
        network["conv"] = _CONV_FOR_ANY_FRAME
    elif side > 2 * NATURE_SMALLEST_FRAME:
        network["conv"] = [layer.model_dump() for layer in NATURE_CONV]
    stack = 4 if is_photo and side > LARGEST_GRID else 1
    return {"network": network, "observation": {"kind": "image", "frame_stack": stack}}


def _plain(task: Task) -> dict[str, Any]:
    shared = {
        "loss": "mse",
        "head": {"kind": "scalar"},
        "network": {"kind": "cnn", "hidden": [512]} if task.pixels else {"kind": "mlp", "hidden": [120, 84]},
        "observation": {"kind": "pixels", "frame_stack": 4} if task.pixels else {"kind": "state"},
        "evaluation": {"epsilon": 0.05, "episodes": 3 if task.pixels or task.atari else 10},
    }
    if task.atari:
        return shared | {
            "total_steps": 10_000_000,
            "optimizer": {"kind": "adam", "lr": 1e-4},
            "batch_size": 32,
            "train_every": 4,
            "replay": {"kind": "uniform", "capacity": 1_000_000},
            "learning_starts": 80_000,
            "target": {"kind": "hard", "every": 1000},
            "exploration": {"kind": "epsilon_greedy", "end": 0.01, "steps": Share(0.1)},
            "atari": {"fire_to_start": True},
        }
    return shared | {
        "total_steps": 500_000,
        "optimizer": {"kind": "adam", "lr": 2.5e-4},
        "batch_size": 128,
        "train_every": 10,
        "replay": {"kind": "uniform", "capacity": 10_000},
        "learning_starts": 10_000,
        "target": {"kind": "hard", "every": 500},
        "exploration": {"kind": "epsilon_greedy", "end": 0.05, "steps": Share(0.5)},
    }


def _paper(name: PresetName, task: Task) -> dict[str, Any]:
    """The values of DeepMind's dqn_zoo. Off Atari, the paper's algorithm on the sizes of `plain`."""
    double = name != "dqn-2015"
    values = merge(
        _plain(task),
        {
            "loss": "huber",
            "double": double,
            "network": {"shared_bias": double},
            "optimizer": {"kind": "rmsprop", "lr": 2.5e-4},
            "exploration": {"end": 0.01 if double else 0.1},
            "evaluation": {"epsilon": 0.01 if double else 0.05},
        },
    )
    if task.atari:
        atari_sizes = {
            "total_steps": 50_000_000,
            "learning_starts": 50_000,
            "target": {"every": 30_000 if double else 10_000},
            "exploration": {"steps": 1_000_000},
            "atari": {"fire_to_start": False, "sticky_actions": 0},  # the papers came before sticky actions
        }
        values = merge(values, atari_sizes)
    if name == "per-2016":
        # Prioritised batches have larger gradients, so the paper takes a quarter of the step.
        optimizer = {"lr": 2.5e-4 / 4, "root_eps": 0.01 / 32**2 / 16}
        values = merge(values, {"replay": {"kind": "prioritized"}, "optimizer": optimizer})
    return merge(values, {"exploration": {"delay": Share(1.0, of="learning_starts")}})
