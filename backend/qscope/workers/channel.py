"""A worker's pipe to the server. Background threads read and write it, so the main thread seldom blocks."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, Queue, SimpleQueue
from threading import Event, Thread
from typing import Any

from qscope.child_process import Pipe
from qscope.protocol.workers.events import FetchBlob, Heartbeat
from qscope.protocol.workers.manifest import Blob

_MOST_UNSENT = 256


class Channel:
    """Events leave in the order they were sent. The process ends when the server is gone."""

    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self._blobs: SimpleQueue[Blob] = SimpleQueue()
        self._outbox: Queue[Any] = Queue(_MOST_UNSENT)
        self.advanced = True  # the main thread sets this whenever it gets somewhere
        self.work_done: Callable[[], object] = tuple  # or this gives a new value
        self._waiting = False
        for work in (self._read, self._write, self._beat):
            Thread(target=self._until_server_is_gone, args=(work,), daemon=True).start()

    def send(self, event: object) -> None:
        self._outbox.put(event)

    def offer(self, event: object) -> None:
        """Send something that a later one supersedes, unless the server is already behind."""
        if self._outbox.qsize() < _MOST_UNSENT // 8:
            self.send(event)

    def flush(self) -> None:
        """Wait until everything sent so far has been written."""
        written = Event()
        self.send(written)
        written.wait()

    def receive(self, timeout: float = math.inf) -> Any | None:
        self._waiting = True
        try:
            return self.inbox.get(timeout=None if timeout == math.inf else max(0, timeout))
        except Empty:
            return None
        finally:
            self._waiting, self.advanced = False, True

    def fetch(self, digest: str) -> bytes:
        self.send(FetchBlob(digest))
        data = self._blobs.get().data
        self.advanced = True
        return data

    @staticmethod
    def _until_server_is_gone(work: Callable[[], None]) -> None:
        try:
            with suppress(EOFError, OSError):
                work()
        finally:
            os._exit(1)

    def _read(self) -> None:
        while True:
            message = self._pipe.recv()
            (self._blobs if isinstance(message, Blob) else self.inbox).put(message)

    def _write(self) -> None:
        while True:
            event = self._outbox.get()
            if isinstance(event, Event):
                event.set()
            else:
                self._pipe.send(event)

    def _beat(self) -> None:
        stalled_for = 0  # counted in beats, not by the clock, so that a suspended laptop is no stall
        work_done = None
        while True:
            before, work_done = work_done, self.work_done()
            stalled_for = 0 if self.advanced or self._waiting or work_done != before else stalled_for + 1
            self.advanced = False
            self.send(Heartbeat(stalled_for))
            time.sleep(1)
