"""A card's updates against the CPU's. These need only the learner's own dependencies, and pytest."""

import numpy as np
import pytest
import torch

from qscope.learning.training import Training
from tests.learning.helpers import RAINBOW, SMALL, SMALL_PONG, advance, config_of, reopened

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]

# So both see the same experience. With one environment, the CPU would make each update a step sooner.
RANDOM_PLAY = {"exploration": {"start": 1, "end": 1}, "precision": "float32", "num_envs": 2}
POOLED = {"channels": 4, "kernel": 3, "pool": "max"}
RUNS = {
    "dense": (SMALL, {"total_steps": 120, "max_grad_norm": 0.5, "optimizer": {"schedule": "linear"}}),
    "prioritised": (SMALL, {"total_steps": 80, "replay": {"kind": "prioritized"}, "double": True}),
    "rmsprop": (SMALL, {"total_steps": 120, "optimizer": {"kind": "rmsprop"}}),
    "soft target, odd widths": (
        SMALL,
        {"total_steps": 120, "target": {"kind": "soft"}, "network": {"hidden": [7, 5]}},
    ),
    "table": (SMALL, {"total_steps": 120, "network": {"kind": "tabular"}}),
    "custom": (SMALL, {"total_steps": 120, "network": {"kind": "custom", "name": "plain"}}),
    "categorical": (SMALL, {"total_steps": 120, "head": {"kind": "categorical"}}),
    "quantiles, Munchausen": (
        SMALL,
        {"total_steps": 120, "head": {"kind": "quantile", "kappa": 1}, "rule": {"kind": "munchausen"}},
    ),
    "rainbow": (SMALL, RAINBOW | {"total_steps": 80}),
    "masks": (SMALL, {"total_steps": 120, "env": "Taxi-v4"}),
    "gelu, by autograd": (SMALL, {"total_steps": 120, "network": {"activation": "gelu"}}),
    "pooling": (
        SMALL_PONG,
        {"total_steps": 100, "network": {"conv": [POOLED, POOLED | {"pool": "average"}]}},
    ),
    "convolutional": (SMALL_PONG, {"total_steps": 140}),
    "differences, layer norm": (SMALL_PONG, {"total_steps": 140, "env": "ALE/Breakout-v5"}),
}


def assert_moved_alike(start, first, second):
    moved = [run.agent.online.parameters.cpu() - start for run in (first, second)]
    assert (moved[0] - moved[1]).norm() < 0.01 * moved[0].norm()


@pytest.mark.parametrize("name", RUNS)
def test_graphed_updates_equal_the_cpus(name):
    base, changes = RUNS[name]
    config = config_of(base, **RANDOM_PLAY | changes, device="cuda")
    cpu, gpu = Training(config.model_copy(update={"device": "cpu"})), Training(config)
    start = cpu.agent.online.parameters.clone()
    advance(cpu)
    advance(gpu)
    assert gpu.replay_buffer.device.type == "cuda"
    assert_moved_alike(start, cpu, gpu)


@pytest.mark.parametrize(("first", "then"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_checkpoint_moves_between_devices(first, then):
    unbroken = Training(config_of(**RANDOM_PLAY, total_steps=120, device=first))
    start = unbroken.agent.online.parameters.to("cpu", copy=True)
    advance(unbroken, 80)
    moved, _ = reopened(unbroken, config_of(**RANDOM_PLAY, total_steps=120, device=then))
    advance(unbroken)
    advance(moved)
    assert_moved_alike(start, unbroken, moved)


def test_a_replay_too_large_for_the_card_stays_on_the_host(monkeypatch):
    monkeypatch.setattr("qscope.learning.hardware._GPU_SHARE_FOR_REPLAY", 0)
    changes = RANDOM_PLAY | RUNS["prioritised"][1]
    cpu, gpu = (Training(config_of(**changes, device=device)) for device in ("cpu", "cuda"))
    start = cpu.agent.online.parameters.clone()
    advance(cpu)
    advance(gpu)
    assert gpu.replay_buffer.device.type == "cpu"
    assert_moved_alike(start, cpu, gpu)


@pytest.mark.parametrize("base", [SMALL, SMALL_PONG], ids=["dense", "convolutional"])
def test_graphed_acting_follows_the_newest_weights(base):
    training = Training(config_of(base, device="cuda", exploration={"start": 0, "end": 0}))
    for _ in range(6):
        advance(training, 30)
        states = np.array([runner.state for runner in training.runners])
        greedy = training.agent.online.q_values(states).argmax(1).tolist()
        assert [action for action, _ in training.choose_actions()] == greedy


def test_graphed_acting_draws_new_noise():
    cpu, gpu = (Training(config_of(**RAINBOW, learning_starts=999, device=each)) for each in ("cpu", "cuda"))
    chosen = [[step.choice for step in training.run()] for training in (cpu, gpu)]
    assert chosen[0] == chosen[1]
    assert len(set(chosen[0])) > 1


@pytest.mark.parametrize("changes", [{}, RAINBOW, {"network": {"activation": "gelu"}}])
def test_auto_takes_the_card_and_trains_in_mixed_precision(changes):
    training = Training(config_of(SMALL_PONG, **changes, device="auto"))
    advance(training)
    assert training.config.device == "cuda:0"
    assert training.agent.online.parameters.isfinite().all()
