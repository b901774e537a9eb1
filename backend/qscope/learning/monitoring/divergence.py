"""Noticing that a run's numbers have left the real line, and saying what to change."""

import math
from collections.abc import Iterable

import numpy as np

from qscope.learning.training import Training
from qscope.protocol.workers.events import MetricPoint


def has_diverged(points: Iterable[MetricPoint]) -> bool:
    return any(point.name in ("loss", "grad_norm") and not math.isfinite(point.mean) for point in points)


def advice(training: Training) -> str:
    config, replay_buffer = training.config, training.replay_buffer
    start = (
        f"Training diverged by step {training.step:,}: the loss or its gradient is no longer a finite number."
    )
    frames = replay_buffer.frames.rows
    finite_frames = frames.dtype == np.uint8 or np.isfinite(frames).all()
    if not (finite_frames and np.isfinite(replay_buffer.transitions.rows["reward"]).all()):
        return f"{start} The environment gave a NaN or infinite reward or observation; fix that first."
    changes = {
        f"lower optimizer.lr from {config.optimizer.lr:g} to about {config.optimizer.lr / 10:g}": True,
        "set loss to huber": config.loss == "mse" and config.head.kind == "scalar",
        "set max_grad_norm to 10": config.max_grad_norm is None,
        "use a target network (target.kind: hard)": config.target.kind == "none",
        "use replay (replay.kind: uniform)": config.replay.kind == "none",
        "keep gamma below 1": config.gamma == 1,
    }
    return f"{start} To steady it: {'; '.join(change for change, applies in changes.items() if applies)}."
