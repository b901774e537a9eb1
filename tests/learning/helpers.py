import json
from itertools import islice

import safetensors.torch
from hypothesis import settings

import tests.toys  # noqa: F401  (registers the toy environments)
from qscope.config.merging import merge
from qscope.learning.planning import plan
from qscope.learning.saving.snapshot import restore, snapshot
from qscope.learning.training import Training

quickly = settings(max_examples=60, deadline=None, derandomize=True, database=None)

SMALL = {
    "env": "CartPole-v1",
    "preset": "plain",
    "device": "cpu",
    "total_steps": 600,
    "learning_starts": 50,
    "train_every": 2,
    "batch_size": 16,
    "replay": {"capacity": 200},
    "target": {"every": 40},
    "network": {"hidden": [16]},
}
SMALL_PONG = {
    "env": "ALE/Pong-v5",
    "device": "cpu",
    "total_steps": 260,
    "learning_starts": 60,
    "num_envs": 3,
    "batch_size": 8,
    "double": True,
    "replay": {"kind": "uniform", "capacity": 100},
    "target": {"every": 50},
    "atari": {"max_frames": 250, "sticky_actions": 0.25},
}
RAINBOW = {
    "head": {"kind": "categorical", "atoms": 11},
    "double": True,
    "n_step": 3,
    "network": {"dueling": True},
    "replay": {"kind": "prioritized"},
    "exploration": {"kind": "noisy"},
}
QUANTILES = {"head": {"kind": "quantile", "quantiles": 7}}


def config_of(base=SMALL, **changes):
    return plan(merge(base, changes), cores=1).config


def advance(training, steps=None):
    """Take some steps, or all that are left, and return the episodes that ended."""
    with training.computing:
        return [step.episode for step in islice(training.steps(), steps) if step.episode]


def trained(base=SMALL, **changes):
    training = Training(config_of(base, **changes))
    advance(training)
    return training


def weights_of(training):
    return safetensors.torch.save(training.agent.online.weights())


def reopened(training, config=None):
    """A new Training from a snapshot that has been through bytes and strict JSON. Also returns the notes."""
    taken = snapshot(training)
    files = {name: safetensors.torch.save(tensors) for name, tensors in taken.tensors.items()}
    for name, chunk in taken.chunks.items():
        files[name] = chunk.rows.tobytes()
        chunk.returned.set()
    state = json.loads(json.dumps(taken.state, allow_nan=False, sort_keys=True))
    fresh = Training(config or training.config)
    return fresh, restore(fresh, training.step, state, sorted(files), files.__getitem__)
