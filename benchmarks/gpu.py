"""The learner alone on one card, with no server or database: python -m benchmarks.gpu [FILTER]"""

import sys
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from statistics import mean

import torch

from benchmarks.racing import (
    PONG,
    QUANTILES,
    Json,
    Row,
    Wanted,
    medians,
    peer_speed,
    print_table,
    score_row,
    speed_row,
)
from benchmarks.racing import timed_from as first_timed_step
from qscope.config.scoring import FINAL_SEED
from qscope.learning.hardware import describe_hardware
from qscope.learning.monitoring.evaluation import evaluate, runners_for
from qscope.learning.monitoring.measuring import MetricWindow
from qscope.learning.planning import plan
from qscope.learning.training import Training
from tests.inspection.helpers import result_of

ON_GPU = {"device": "cuda"}


def _train(training: Training) -> float:
    """Steps a second once learning has started, gathering metrics as a real run does."""
    config, window = training.config, MetricWindow(training)
    first = first_timed_step(config.model_dump())
    with training.computing:
        for step in training.steps():
            window.add(step)
            if training.step % config.metrics_every == 0:
                window.close(1)
            if training.step == first:
                began = time.perf_counter()
    torch.cuda.synchronize()
    return (training.step - first) / (time.perf_counter() - began)


def _speed(request: Json) -> float:
    with closing(Training(plan(request).config)) as training:
        return _train(training)


def _final_score(request: Json) -> tuple[float, float]:
    """The seconds include starting the emulators and playing the final games."""
    began, config = time.perf_counter(), plan(request).config
    with closing(Training(config)) as training:
        _train(training)
    with runners_for(config, 10) as runners:
        seeds = range(FINAL_SEED, FINAL_SEED + 10)
        result = result_of(evaluate(runners, training.agent.online, seeds, config.evaluation.epsilon))
    return mean(result.returns), time.perf_counter() - began


def on_one_card(wanted: Wanted) -> Iterator[Row]:
    pong = PONG | ON_GPU | {"metrics_every": 2000}  # the full-length preset's
    races = [
        {"Pong, `plain`, float32": pong, "Pong, `plain`, `precision: auto`": pong | {"precision": "auto"}},
        {"Pong, 200 quantiles, float32": pong | QUANTILES},
    ]
    for workloads in (each for each in races if any(map(wanted, each))):
        config = plan(next(iter(workloads.values()))).config
        peer = partial(peer_speed, "sb3", config.model_dump(mode="json"), 1)
        speeds = medians(
            {name: partial(_speed, request) for name, request in workloads.items()} | {"SB3": peer}
        )
        yield from (speed_row(name, speeds[name], "SB3", speeds["SB3"]) for name in workloads)
    if wanted("Pong, `quick`"):
        requests = [ON_GPU | {"env": "ALE/Pong-v5", "seed": seed} for seed in range(4)]
        yield score_row("ALE/Pong-v5", map(_final_score, requests), 18)


if __name__ == "__main__":
    if not torch.cuda.is_available():
        raise SystemExit("PyTorch sees no CUDA device.")
    text = " ".join(sys.argv[1:]).lower()
    gpu = describe_hardware(plan(PONG | ON_GPU).config)
    print_table(
        f"{gpu}, {torch.get_num_threads()} cores; torch {torch.__version__}",
        on_one_card(lambda name: text in name.lower()),
    )
