"""Keeping what a run's environment prints from filling the disk."""

from collections.abc import Sequence

from qscope.protocol.workers.events import Log

MAX_LINES = 1000


class LineLimit:
    def __init__(self) -> None:
        self._lines = 0

    def admit(self, lines: Sequence[Log]) -> list[Log]:
        """The lines that are within the limit, followed by a warning when it is first passed."""
        room = MAX_LINES - self._lines
        self._lines += len(lines)
        if room < 0:
            return []
        ending = Log("warning", f"Output past {MAX_LINES:,} lines is left out.")
        return [*lines[:room], ending] if len(lines) > room else list(lines)
