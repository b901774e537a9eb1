"""Holding an episode to a speed that people can follow."""

import math
import time

from qscope.protocol.workers.commands import Advance, Pace

_MOST_LAG = 0.1  # seconds that are made up for; after a longer delay it goes on from where it is


class Pacer:
    def __init__(self, steps_per_second: float, normal_speed: float) -> None:
        self._steps_per_second, self._normal_speed = steps_per_second, normal_speed
        self.speed = normal_speed
        self._due = 0.0
        self._granted = 0

    def handle_command(self, command: Pace | Advance) -> None:
        if isinstance(command, Advance):
            self.speed, self._granted = 0, self._granted + 1
        else:
            self.speed = self._normal_speed if command.speed is None else command.speed
            self._due, self._granted = 0.0, 0

    def wait(self) -> float:
        """Seconds until the next step may be taken."""
        if self.speed == 0:
            return 0 if self._granted else math.inf
        return min(3600, max(0, self._due - time.monotonic()))

    def stepped(self) -> None:
        if self.speed == 0:
            self._granted -= 1
            return
        now = time.monotonic()
        self._due = (
            self._due if now - self._due < _MOST_LAG else now
        ) + 1 / self._steps_per_second / self.speed

    def rest(self, seconds: float) -> None:
        self._due += seconds
