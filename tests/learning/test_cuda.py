"""A card's updates against the CPU's. These need only the learner's own dependencies, and pytest."""

import pytest
import torch

from qscope.learning.training import Training
from tests.learning.helpers import SMALL, SMALL_PONG, advance, config_of, reopened

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")]

RANDOM_PLAY = {
    "exploration": {"start": 1, "end": 1},
    "precision": "float32",
}  # so both see the same experience
RUNS = {
    "dense": (SMALL, {"total_steps": 120, "max_grad_norm": 0.5, "optimizer": {"schedule": "linear"}}),
    "prioritised": (SMALL, {"total_steps": 80, "replay": {"kind": "prioritized"}, "double": True}),
    "rmsprop": (SMALL, {"total_steps": 120, "optimizer": {"kind": "rmsprop"}}),
    "convolutional": (SMALL_PONG, {"total_steps": 100}),
}


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def assert_moved_alike(start, first, second):
    moved = [run.agent.online.parameters.cpu() - start for run in (first, second)]
    assert (moved[0] - moved[1]).norm() < 0.01 * moved[0].norm()


@pytest.mark.parametrize("name", RUNS)
def test_graphed_updates_equal_the_cpus(name):
    base, changes = RUNS[name]
    cpu, card = (Training(config_of(base, **RANDOM_PLAY, **changes, device=d)) for d in ("cpu", "cuda"))
    start = cpu.agent.online.parameters.clone()
    advance(cpu)
    advance(card)
    assert card.memory.device.type == "cuda"
    assert_moved_alike(start, cpu, card)


@pytest.mark.parametrize(("first", "then"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_checkpoint_moves_between_devices(first, then):
    unbroken = Training(config_of(**RANDOM_PLAY, total_steps=120, device=first))
    start = unbroken.agent.online.parameters.to("cpu", copy=True)
    advance(unbroken, 80)
    moved, _ = reopened(unbroken, config_of(**RANDOM_PLAY, total_steps=120, device=then))
    advance(unbroken)
    advance(moved)
    assert_moved_alike(start, unbroken, moved)


def test_auto_takes_the_card_and_trains_in_mixed_precision():
    training = Training(config_of(SMALL_PONG, device="auto"))
    advance(training)
    assert training.config.device == "cuda:0"
    assert training.agent.online.parameters.isfinite().all()
