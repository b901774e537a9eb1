"""A training loop in the caller's own process."""

import numpy as np
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from qscope.learning.hardware import computing
from qscope.learning.training import Training
from tests.learning.helpers import config_of, weights_of


def process_settings():
    blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
    return (
        torch.get_num_threads(),
        blas,
        np.geterr(),
        torch.backends.fp32_precision,
        float(np.float32(1e-38) * 0.5),
    )


def test_between_steps_the_caller_has_its_own_settings_and_they_do_not_change_the_run(monkeypatch, request):
    config = config_of(total_steps=300)
    with computing(config):
        list((as_on_the_server := Training(config)).steps())

    threads = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(threads))
    torch.set_num_threads(3)
    monkeypatch.setattr(torch.backends, "fp32_precision", "tf32")
    with threadpool_limits(2, "blas"):
        before, training = process_settings(), Training(config)
        for _ in training.run():
            assert training.step % 100 or process_settings() == before
    assert training.updates > 0
    assert weights_of(training) == weights_of(as_on_the_server)
