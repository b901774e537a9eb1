"""Environments kept for their next use, since loading a ROM takes longer than loading weights."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from qscope.config.run import RunConfig
from qscope.envs.runner import Runner, settings_of

_MOST_IDLE = 8


def discard(runner: Runner) -> None:
    with suppress(Exception, SystemExit):  # an environment that cannot close is no reason to fail
        runner.env.close()


class RunnerPool:
    def __init__(self) -> None:
        self._idle: list[Runner] = []  # the one that was used last comes last

    def take(self, config: RunConfig) -> Runner:
        settings = settings_of(config)
        if runner := next((runner for runner in reversed(self._idle) if runner.settings == settings), None):
            self._idle.remove(runner)
        return runner or Runner(config)

    def put_back(self, runner: Runner) -> None:
        runner.env.show_effects(False)
        self._idle.append(runner)
        if len(self._idle) > _MOST_IDLE:
            discard(self._idle.pop(0))

    @contextmanager
    def borrow(self, config: RunConfig) -> Iterator[Runner]:
        runner = self.take(config)
        try:
            yield runner
        finally:
            self.put_back(runner)
