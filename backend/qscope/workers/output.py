"""Turning what a run prints or warns into its log."""

import io
import time
from typing import Literal

from qscope.schema.events import Log
from qscope.workers.channel import Channel

_LINES_PER_MINUTE = 300
_LONGEST_LINE = 2000


class LogStream(io.TextIOBase):
    """An environment that prints at every step may not flood the database."""

    def __init__(self, channel: Channel, level: Literal["info", "warning"]) -> None:
        self._channel, self._level = channel, level
        self._unfinished = ""
        self._minute, self._lines = 0.0, 0

    def write(self, text: str) -> int:
        *lines, unfinished = (self._unfinished + text).split("\n")
        self._unfinished = unfinished[:_LONGEST_LINE]
        for line in filter(str.strip, lines):
            if (now := time.monotonic()) > self._minute + 60:
                self._minute, self._lines = now, 0
            self._lines += 1
            if self._lines <= _LINES_PER_MINUTE:
                self._channel.send(Log(self._level, line[:_LONGEST_LINE]))
            elif self._lines == _LINES_PER_MINUTE + 1:
                self._channel.send(
                    Log("warning", f"Output past {_LINES_PER_MINUTE} lines a minute is left out.")
                )
        return len(text)
