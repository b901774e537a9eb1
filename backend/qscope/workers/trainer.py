"""The process that trains one run: it drives the loop, and records, saves and obeys between its steps."""

import platform
import time
import traceback
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import torch

from qscope.envs.parallel import EmulatorLostError
from qscope.learning import divergence
from qscope.learning.hardware import computing, describe_hardware, explain_out_of_memory, resolve_device
from qscope.learning.measuring import Window
from qscope.learning.snapshot import restore, snapshot, snapshot_weights
from qscope.learning.training import Training
from qscope.schema.commands import Halt, Train
from qscope.schema.events import Crashed, Ended, Episode, MetricPoint, Progress, Started
from qscope.schema.manifest import Manifest, join_file
from qscope.schema.plan import Provenance
from qscope.workers.broadcast import Broadcast
from qscope.workers.channel import Channel
from qscope.workers.saving import Saver

_TICK_SECONDS = 0.2
_LIBRARIES = ("qscope", "torch", "numpy", "gymnasium", "ale-py", "pillow")
_VERSIONS = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


class DivergedError(Exception):
    pass


def serve(channel: Channel, code_hash: str | None) -> None:
    order = channel.receive()
    assert isinstance(order, Train)
    try:
        channel.send(_carry_out(order, channel, code_hash))
    except EmulatorLostError:
        pass  # end with no last word, as if this process had been killed: then the run resumes
    except (MemoryError, RuntimeError) as error:
        if not (advice := explain_out_of_memory(order.config, error)):
            raise
        channel.send(Crashed(advice, traceback.format_exc()))


def _carry_out(order: Train, channel: Channel, code_hash: str | None) -> Ended:
    resolve_device(order.config.device)  # the run may have been made on another machine
    training = Training(order.config)
    channel.work_done = lambda: (training.step, training.updates, [game.length for game in training.games])
    notes = _restore(training, order.start, channel) if order.start else []
    training.begin()
    hardware = describe_hardware(order.config)
    provenance = Provenance(versions=_VERSIONS, hardware=hardware, imported_code=code_hash)
    channel.send(Started(training.step, provenance, notes))
    with computing(order.config):
        ended = Trainer(channel, training, order.start).run()
    with suppress(Exception):  # the run is saved, and an untidy environment may not fail it now
        training.close()
    return ended


def _restore(training: Training, start: Manifest, channel: Channel) -> list[str]:
    def read(name: str) -> bytes:
        return join_file(map(channel.fetch, start.files[name]))

    return restore(training, start.step, start.state, start.files, read)


class Trainer:
    def __init__(self, channel: Channel, training: Training, start: Manifest | None) -> None:
        self._channel, self._training = channel, training
        self._window = Window(training)
        self._saver = Saver(channel, start)
        self._broadcast = Broadcast(channel, training)
        self._points: list[MetricPoint] = []
        self._episodes: list[Episode] = []
        self._halted = self._has_diverged = False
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
        channel, training, broadcast, window = self._channel, self._training, self._broadcast, self._window
        config = training.config
        assert config.metrics_every and config.checkpoint.every
        steps = training.steps()
        # A halt comes after one more step: its last metric point may not sit at a step already reported.
        while training.step < config.total_steps and not self._halted:
            if broadcast.is_active or not channel.inbox.empty():
                self._obey_until_due()
                broadcast.before()
            step = next(steps)
            window.add(step)
            if step.episode:
                self._episodes.append(step.episode)
            if broadcast.is_active:
                broadcast.after(step)
            if training.step % config.metrics_every == 0 or training.step == config.total_steps:
                self._close_window()
                if self._has_diverged:
                    raise DivergedError
            if training.step % config.checkpoint.every == 0 and training.step < config.total_steps:
                self._save(full=False, periodic=True)
            if time.monotonic() >= self._next_tick and not self._halted:
                self._keep_time()

    def _obey_until_due(self) -> None:
        """Take commands, for as long as a viewer's pace holds the next step back."""
        while not self._halted and ((delay := self._broadcast.wait()) or not self._channel.inbox.empty()):
            began = time.monotonic()
            command: Any = self._channel.receive(min(delay, 1.0))
            waited = time.monotonic() - began  # which is not training time
            self._clock_origin += waited
            self._window_opened += waited
            if isinstance(command, Halt):
                self._halted = True
            elif command:
                self._broadcast.obey(command)
            elif delay >= 1:
                self._send_progress()

    def _keep_time(self) -> None:
        """What follows the clock, not the step count. None of it changes the run."""
        training = self._training
        is_due = time.monotonic() >= self._next_recovery and training.step < training.config.total_steps
        if is_due and not self._saver.is_saving_in_full():
            with suppress(DivergedError):  # the run ends at its next metric point, wherever this one fell
                self._save(full=True, periodic=False)
            self._next_recovery = time.monotonic() + training.config.checkpoint.recovery_seconds
        self._send_progress()
        self._broadcast.send_weights()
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
