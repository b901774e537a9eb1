"""Drives the training loop, and between steps records, saves and takes commands."""

import platform
import time
import traceback
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import torch

from qscope.envs.parallel import EnvProcessLostError
from qscope.envs.registry import find_spec
from qscope.formats.blobs import join_file
from qscope.learning.hardware import describe_hardware, explain_out_of_memory, resolve_device
from qscope.learning.monitoring import divergence
from qscope.learning.monitoring.measuring import MetricWindow
from qscope.learning.saving.snapshot import restore, snapshot, snapshot_weights
from qscope.learning.training import Training
from qscope.protocol.rest.plan import Provenance
from qscope.protocol.workers.commands import Halt, Train
from qscope.protocol.workers.events import Crashed, Ended, Episode, Log, MetricPoint, Progress, Started
from qscope.protocol.workers.manifest import Manifest
from qscope.workers.channel import Channel
from qscope.workers.trainer.saving import Saver
from qscope.workers.trainer.streaming import Streamer

_TICK_SECONDS = 0.2
_LIBRARIES = ("qscope", "torch", "numpy", "gymnasium", "ale-py", "pillow")
_VERSIONS = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


class DivergedError(Exception):
    pass


def serve(channel: Channel, code_hash: str | None) -> None:
    command = channel.receive()
    assert isinstance(command, Train)
    try:
        channel.send(_train_to_end(command, channel, code_hash))
    except EnvProcessLostError:
        pass  # end with no final event, as if this process had been killed, so that the run resumes
    except (MemoryError, RuntimeError) as error:
        if not (advice := explain_out_of_memory(command.config, error)):
            raise
        channel.send(Crashed(advice, traceback.format_exc()))


def _train_to_end(command: Train, channel: Channel, code_hash: str | None) -> Ended:
    resolve_device(command.config.device)  # the run may have been made on another machine
    training = Training(command.config)
    channel.work_done = lambda: (
        training.step,
        training.updates,
        [runner.length for runner in training.runners],
    )
    notes = _restore(training, command.start, channel) if command.start else []
    training.begin()
    hardware = describe_hardware(command.config)
    provenance = Provenance(versions=_VERSIONS, hardware=hardware, imported_code=code_hash)
    channel.send(Started(training.step, provenance, notes))
    with training.computing:
        ended = Trainer(channel, training, command.start).run()
    with suppress(Exception):  # the run is saved, and a lost environment process must not fail it now
        training.close()
    return ended


def _restore(training: Training, start: Manifest, channel: Channel) -> list[str]:
    def read(name: str) -> bytes:
        return join_file(map(channel.fetch, start.files[name]))

    return restore(training, start.step, start.state, start.files, read)


class Trainer:
    def __init__(self, channel: Channel, training: Training, start: Manifest | None) -> None:
        self._channel, self._training = channel, training
        self._window = MetricWindow(training)
        self._saver = Saver(channel, start)
        self._streamer = Streamer(channel, training)
        self._points: list[MetricPoint] = []
        self._episodes: list[Episode] = []
        self._halted = self._has_diverged = False
        has_own_limit = find_spec(training.config.env).max_episode_steps
        self._unreported_cap = None if has_own_limit else training.config.max_episode_steps
        now = time.monotonic()
        self._clock_origin = now - (start.seconds if start else 0.0)
        self._window_opened = now
        self._next_tick = now + _TICK_SECONDS
        self._next_recovery = now + training.config.checkpoint.recovery_seconds

    def run(self) -> Ended:
        training = self._training
        try:
            if training.step == 0:
                self._save(full=False, periodic=True)  # the baseline, and something to fall back on
            self._train()
            completed = training.step >= training.config.total_steps
            self._saver.finish()
            self._save(full=True, periodic=completed)
            ended = Ended(training.step, "completed" if completed else "halted")
        except DivergedError:
            self._send_progress()
            ended = Ended(training.step, "diverged", divergence.advice(training))
        self._saver.finish()
        return ended

    def _train(self) -> None:
        channel, training, streamer, window = self._channel, self._training, self._streamer, self._window
        config = training.config
        assert config.metrics_every and config.checkpoint.every
        steps = training.steps()
        # A halt comes after one more step: its last metric point may not sit at a step already reported.
        while training.step < config.total_steps and not self._halted:
            if streamer.is_active or not channel.inbox.empty():
                self._take_commands_until_due()
                streamer.before()
            step = next(steps)
            window.add(step)
            if step.episode:
                self._episodes.append(step.episode)
                if step.episode.length == self._unreported_cap and not step.outcome.terminal:
                    self._report_cap()
            if streamer.is_active:
                streamer.after(step)
            if training.step % config.metrics_every == 0 or training.step == config.total_steps:
                self._close_window()
                if self._has_diverged:
                    raise DivergedError
            if training.step % config.checkpoint.every == 0 and training.step < config.total_steps:
                self._save(full=False, periodic=True)
            if time.monotonic() >= self._next_tick and not self._halted:
                self._on_tick()

    def _report_cap(self) -> None:
        text = (
            f"An episode had not ended after {self._unreported_cap:,} steps, and was cut off. "
            "The environment has no time limit of its own; max_episode_steps sets this one."
        )
        self._channel.send(Log("warning", text))
        self._unreported_cap = None

    def _take_commands_until_due(self) -> None:
        """Take commands, for as long as a viewer's pace holds the next step back."""
        while not self._halted and ((delay := self._streamer.wait()) or not self._channel.inbox.empty()):
            began = time.monotonic()
            command: Any = self._channel.receive(min(delay, 1.0))
            waited = time.monotonic() - began  # which is not training time
            self._clock_origin += waited
            self._window_opened += waited
            if isinstance(command, Halt):
                self._halted = True
            elif command:
                self._streamer.handle_command(command)
            elif delay >= 1:
                self._send_progress()

    def _on_tick(self) -> None:
        """What follows the clock, not the step count. None of it changes the run."""
        training = self._training
        is_due = time.monotonic() >= self._next_recovery and training.step < training.config.total_steps
        if is_due and not self._saver.is_saving_in_full():
            with suppress(DivergedError):  # the run ends at its next metric point, wherever this one fell
                self._save(full=True, periodic=False)
            self._next_recovery = time.monotonic() + training.config.checkpoint.recovery_seconds
        self._send_progress()
        self._streamer.send_weights()
        self._next_tick = time.monotonic() + _TICK_SECONDS

    def _close_window(self) -> None:
        now = time.monotonic()
        points = self._window.close(now - self._window_opened)
        self._window_opened = now
        self._points += points
        self._has_diverged |= divergence.has_diverged(points)

    def _send_progress(self) -> None:
        now = time.monotonic()
        self._channel.send(
            Progress(self._training.step, now - self._clock_origin, self._points, self._episodes)
        )
        self._points, self._episodes = [], []

    def _save(self, *, full: bool, periodic: bool) -> None:
        """Metrics up to this step go first, so that a run rewound to here has all of them."""
        training = self._training
        self._close_window()
        if self._has_diverged or not torch.isfinite(training.agent.online.parameters).all():
            raise DivergedError
        self._send_progress()
        taken = snapshot(training) if full else snapshot_weights(training)
        self._saver.save(taken, training.step, time.monotonic() - self._clock_origin, periodic=periodic)
