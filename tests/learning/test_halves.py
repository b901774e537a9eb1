import os

import pytest
import torch

from qscope.learning.training import Training
from tests.learning.helpers import (
    QUANTILES,
    RAINBOW,
    SMALL_PONG,
    advance,
    config_of,
    reopened,
    trained,
    weights_of,
)

PONG = SMALL_PONG | {"precision": "float32", "total_steps": 90, "batch_size": 7}


@pytest.mark.parametrize(
    "changes",
    [
        {},
        RAINBOW,
        QUANTILES | {"rule": {"kind": "munchausen"}, "double": False},
        {"target": {"kind": "none"}, "network": {"shared_bias": True}},
    ],
)
def test_two_halves_of_a_batch_learn_what_the_whole_does(changes):
    whole, split = (
        Training(config_of(PONG, **changes, threads=threads, optimizer={"kind": "sgd", "lr": 0.01}))
        for threads in (1, 2)
    )
    assert (whole.agent.halves, bool(split.agent.halves)) == (None, True)
    for ours, theirs in zip(split.run(), whole.run(), strict=True):
        torch.testing.assert_close(ours.updates, theirs.updates, rtol=1e-3, atol=1e-4)
    assert split.updates
    torch.testing.assert_close(split.agent.online.weights(), whole.agent.online.weights())


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_run_in_halves_resumes_to_the_same_weights(precision):
    broken = Training(config_of(PONG, threads=2, precision=precision))
    advance(broken, 75)
    resumed, _ = reopened(broken)
    advance(resumed)
    assert weights_of(resumed) == weights_of(trained(PONG, threads=2, precision=precision))


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux ties threads to cores")
def test_the_caller_keeps_all_of_its_cores():
    before = os.sched_getaffinity(0)
    trained(PONG, threads=2)
    assert os.sched_getaffinity(0) == before
