"""What a loop has recorded and not yet sent. It is bounded: in a long outage, the oldest records go."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, RLock
from typing import Any, TypeVar

from qscope.formats.blobs import split_file
from qscope.protocol.ingest import MAX_LOG_LINES, MAX_RECORDS
from qscope.protocol.workers.events import (
    Checkpointed,
    Crashed,
    Ended,
    Episode,
    Frame,
    LiveWeights,
    Log,
    MetricPoint,
    Progress,
)
from qscope.protocol.workers.manifest import WEIGHTS, Manifest
from qscope.user_code import summarize

logger = logging.getLogger("qscope")

Record = TypeVar("Record", MetricPoint, Episode)

MOST_RECORDS = 50_000  # of each kind
MOST_BYTES = 32 * 2**20  # of moves, and again of weights; the newest checkpoint is kept whatever its size


def _take_up_to(records: deque[Record], step: int) -> list[Record]:
    taken: list[Record] = []
    while records and records[0].step <= step and len(taken) < MAX_RECORDS // 2:
        taken.append(records.popleft())
    return taken


class Outbox:
    """The loop adds, and the sender takes. Neither holds the lock for longer than that."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.is_urgent = Event()
        self.step = 0
        self.frame: Frame | None = None
        self.weights: LiveWeights | None = None
        self.log: deque[Log] = deque(maxlen=MAX_LOG_LINES - 1)
        self.end: Ended | Crashed | None = None
        self._failed_tasks: set[str] = set()
        self._points: deque[MetricPoint] = deque(maxlen=MOST_RECORDS)
        self._episodes: deque[Episode] = deque()
        self._checkpoints: deque[tuple[int, float, bytes]] = deque()
        self._move_bytes = self._dropped = self._sent_step = self.last_episode_step = 0
        self._seconds, self._timed_at, self._timed_step = 0.0, time.monotonic(), 0

    @property
    def is_idle(self) -> bool:
        """Whether the loop has taken no step since the last batch."""
        return self.step == self._sent_step

    def _training_seconds(self) -> float:
        """Time in which no step was taken does not count."""
        now = time.monotonic()
        self._seconds += (now - self._timed_at) * (self.step != self._timed_step)
        self._timed_at, self._timed_step = now, self.step
        return self._seconds

    def warn(self, text: str) -> None:
        """In the user's terminal, and in the run's log."""
        logger.warning("qscope: %s", text)
        with self.lock:
            self.log.append(Log("warning", text.encode(errors="replace").decode()))

    @contextmanager
    def harmlessly(self, task: str) -> Iterator[None]:
        """An error in the task is only reported, and only the first."""
        try:
            yield
        except Exception as error:
            if task not in self._failed_tasks:
                self._failed_tasks.add(task)
                self.warn(f"Could not {task} at step {self.step:,}. {summarize(error)}")

    def add_points(self, points: list[MetricPoint]) -> None:
        with self.lock:
            self._dropped += max(0, len(self._points) + len(points) - MOST_RECORDS)
            self._points += points

    def add_episode(self, episode: Episode) -> None:
        with self.lock:
            if episode.step <= self.last_episode_step:  # several were cut short at once
                episode = episode._replace(step=self.last_episode_step + 1)
            self.last_episode_step = episode.step
            self._episodes.append(episode)
            self._move_bytes += len(episode.moves)
            while len(self._episodes) > MOST_RECORDS or self._move_bytes > MOST_BYTES:
                self._move_bytes -= len(self._episodes.popleft().moves)
                self._dropped += 1

    def add_checkpoint(self, weights: bytes) -> None:
        with self.lock:
            self._checkpoints.append((self.step, self._training_seconds(), weights))
            while len(self._checkpoints) > max(1, MOST_BYTES // len(weights)):
                self._checkpoints.popleft()
                self._dropped += 1

    def take(self, with_records: bool) -> dict[str, Any]:
        """The events of the next batch, by field."""
        events: dict[str, Any] = {}
        with self.lock:
            events["frame"], self.frame = self.frame, None
            if not with_records:
                return events
            events["progress"] = self._take_progress()
            events["log"] = [self.log.popleft() for _ in range(len(self.log))]
            if dropped := self._dropped:
                text = f"The server was out of reach for so long that {dropped:,} records were dropped."
                events["log"].append(Log("warning", text))
                self._dropped = 0
            is_due = self._checkpoints and self._checkpoints[0][0] <= self._sent_step
            checkpoint = self._checkpoints.popleft() if is_due else None
            if not checkpoint:
                events["weights"], self.weights = self.weights, None
            if self._checkpoints or any(
                each and each[0].step <= self.step for each in (self._points, self._episodes)
            ):
                self.is_urgent.set()
            else:
                events["end"] = self.end
        if checkpoint:
            step, seconds, weights = checkpoint
            blobs = events["blobs"] = list(split_file(weights))
            manifest = Manifest(step, seconds, {WEIGHTS: [blob.digest for blob in blobs]}, None)
            events["checkpoint"] = Checkpointed(manifest, periodic=True)
        return events

    def _take_progress(self) -> Progress | None:
        step, seconds, most = self.step, self._training_seconds(), MAX_RECORDS // 2
        for records in (self._points, self._episodes):
            if len(records) > most:
                step = max(self._sent_step, min(step, records[most - 1].step))
        points, episodes = _take_up_to(self._points, step), _take_up_to(self._episodes, step)
        self._move_bytes -= sum(len(episode.moves) for episode in episodes)
        before, self._sent_step = self._sent_step, step
        return Progress(step, seconds, points, episodes) if step > before or points or episodes else None
