"""What a worker prints, from Python or from C. It goes down one pipe to the server, to become a run's log.

An inference worker also writes there which task it is turning to. So the server knows whose output it reads,
and whose environment was running if the process hangs or dies.
"""

import io
import json
import os
import re
import sys
import time
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from qscope.protocol.workers.events import Log, Printed, TaskId

MAX_LINES = 1000
_LINES_PER_MINUTE = 300  # for each run, so that an environment that prints at every step floods nothing
_LONGEST_LINE = 2000
_TASK_MARK = "\0task "
_WARNING_MARK = "\0warning"
# A terminal's escape sequences, other control characters, and what a carriage return writes over.
_UNPRINTABLE = re.compile(
    r"^.*\r|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*|\x1b[ -/]*[0-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)


class _Warnings(io.TextIOWrapper):
    def write(self, text: str) -> int:
        super().write(text.replace("\n", f"{_WARNING_MARK}\n"))
        return len(text)


def capture_output() -> None:
    """Lines that Python code writes to sys.stderr become warnings."""
    sys.stdout, sys.stderr = (
        kind(io.FileIO(number, "w", closefd=False), "utf-8", "backslashreplace", "\n", write_through=True)
        for number, kind in ((1, io.TextIOWrapper), (2, _Warnings))
    )


def announce_task(task: TaskId | None, run_id: int | None) -> None:
    os.write(2, f"\n{_TASK_MARK}{json.dumps([task, run_id])}\n".encode())


class OutputParser:
    """The server's end of the pipe."""

    def __init__(self) -> None:
        self.task: TaskId | None = None
        self._run_id: int | None = None
        self._unfinished = b""
        self._lines: Counter[int | None] = Counter()
        self._next_minute = 0.0

    def feed(self, data: bytes) -> list[Printed]:
        if (now := time.monotonic()) >= self._next_minute:
            self._next_minute = now + 60
            self._lines.clear()
        finished, _, unfinished = (self._unfinished + data).rpartition(b"\n")
        self._unfinished = unfinished[:_LONGEST_LINE]
        found = []
        for line in finished.decode(errors="replace").split("\n"):
            if line.startswith(_TASK_MARK):
                self.task, self._run_id = json.loads(line.removeprefix(_TASK_MARK))
            elif self._lines[self._run_id] <= _LINES_PER_MINUTE and (entry := self._entry(line)):
                found.append((self._run_id, entry))
        return [Printed(run, [entry for _, entry in own]) for run, own in groupby(found, itemgetter(0))]

    def _entry(self, line: str) -> Log | None:
        bare = line.removesuffix(_WARNING_MARK)
        if not (text := _UNPRINTABLE.sub("", bare.rstrip()[:_LONGEST_LINE]).rstrip()):
            return None
        self._lines[self._run_id] += 1
        if self._lines[self._run_id] > _LINES_PER_MINUTE:
            return Log("warning", f"Output past {_LINES_PER_MINUTE} lines a minute is left out.")
        return Log("info" if bare == line else "warning", text)


class LineLimit:
    """Keeps what a run's environment prints from filling the disk."""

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
