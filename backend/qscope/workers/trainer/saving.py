"""Sending checkpoints to the server while training goes on."""

from concurrent.futures import Future, ThreadPoolExecutor

import safetensors.torch

from qscope.formats.blobs import split_file
from qscope.learning.saving.snapshot import Snapshot
from qscope.protocol.workers.events import Checkpointed
from qscope.protocol.workers.manifest import Manifest
from qscope.workers.channel import Channel

_MOST_WAITING = 4


class Saver:
    """One thread hashes, compresses and sends, a blob at a time, so that saving takes little memory."""

    def __init__(self, channel: Channel, start: Manifest | None) -> None:
        self._channel = channel
        self._stored = start.files if start else {}  # the server keeps the newest full checkpoint's blobs
        self._thread = ThreadPoolExecutor(1)
        self._jobs: list[Future[None]] = []
        self._full_job: Future[None] | None = None

    def save(self, snapshot: Snapshot, step: int, seconds: float, *, periodic: bool) -> None:
        self._wait_until_at_most(_MOST_WAITING - 1)
        self._jobs.append(self._thread.submit(self._send, snapshot, step, seconds, periodic))
        if snapshot.state is not None:
            self._full_job = self._jobs[-1]

    def is_saving_in_full(self) -> bool:
        return self._full_job is not None and not self._full_job.done()

    def finish(self) -> None:
        self._wait_until_at_most(0)

    def _wait_until_at_most(self, unfinished: int) -> None:
        """Raises whatever a save raised."""
        while len(self._jobs) > unfinished or (self._jobs and self._jobs[0].done()):
            self._jobs.pop(0).result()

    def _send(self, snapshot: Snapshot, step: int, seconds: float, periodic: bool) -> None:
        files = {}
        try:
            for name, chunk in snapshot.chunks.items():
                files[name] = self._stored.get(name) or self._send_file(chunk.rows.tobytes())
                chunk.returned.set()
        finally:
            for chunk in snapshot.chunks.values():
                chunk.returned.set()
        for name, tensors in snapshot.tensors.items():
            files[name] = self._send_file(safetensors.torch.save(tensors))
        self._channel.send(Checkpointed(Manifest(step, seconds, files, snapshot.state), periodic))
        if snapshot.state is not None:
            self._stored = files

    def _send_file(self, content: bytes) -> list[str]:
        digests = []
        for blob in split_file(content):
            self._channel.send(blob)
            self._channel.flush()
            self._channel.advanced = True  # the main thread may be waiting for this very save
            digests.append(blob.digest)
        return digests
