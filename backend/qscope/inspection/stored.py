"""Snapshots from a full checkpoint, on the CPU, reading only the frames that they need."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from qscope.config.run import RunConfig
from qscope.envs.base import Env
from qscope.errors import InapplicableError
from qscope.inspection.collecting import ReplaySurvey, UpdateRecorder, check_size
from qscope.learning.learner import Learner
from qscope.learning.saving.snapshot import chunk_files, restore_learner
from qscope.protocol.workers.commands import Job
from qscope.protocol.workers.manifest import Manifest
from qscope.protocol.workers.snapshots import BatchSnapshot


def snapshot_checkpoint(
    config: RunConfig,
    env: Env,
    manifest: Manifest,
    of: Literal["update", "replay"],
    read: Callable[[str], Job[bytes]],
) -> Job[BatchSnapshot]:
    assert manifest.state is not None
    chunks, files = chunk_files("frames", manifest.files), {}
    for name in sorted(manifest.files.keys() - {name for _, name in chunks}):
        files[name] = yield from read(name)
    config = config.model_copy(update={"device": "cpu", "precision": "float32", "threads": 1})
    learner = Learner(config, env.observation_spec, len(env.actions))
    learner.step = manifest.step
    groups = restore_learner(learner, manifest.state, files, files.__getitem__)

    survey = ReplaySurvey(learner) if of == "replay" else None
    frames = learner.replay_buffer.transitions.rows["frames"][
        survey.slots if survey else _next_slots(learner)
    ]
    for index in np.unique(np.searchsorted([first for first, _ in chunks], frames, "right") - 1):
        first, name = chunks[index]
        learner.replay_buffer.frames.load(first, (yield from read(name)))
    if survey:
        return survey.collect(len(env.actions))

    recorder = UpdateRecorder(learner)
    learner.hooks.append(recorder)
    with torch.random.fork_rng(devices=[]):
        torch.set_rng_state(groups["torch"]["random"])
        learner.update()
    assert recorder.latest
    return recorder.latest


def _next_slots(learner: Learner) -> NDArray[np.int64]:
    if not learner.updates or len(learner.replay_buffer.live()) < learner.sampler.least:
        first = learner.first_step + learner.config.learning_starts
        raise InapplicableError(f"Learning had not started. The first update comes after step {first:,}.")
    check_size(learner, learner.config.batch_size)
    learner.sampler.prepare(learner.step, learner.updates)
    return learner.sampler.draw()[0].numpy()
