"""An append-only log of rows, of which only the newest are kept."""

import math
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from qscope.protocol.workers.manifest import BLOB_BYTES

_MOST_CHUNK_ROWS = 16_384
_SPARE_CHUNKS = 2  # the writer can go on for a whole chunk before it meets one that is being saved


@dataclass(frozen=True)
class Chunk:
    """Rows from `first` on, lent out for saving. The ring leaves them alone until `returned` is set."""

    first: int
    rows: NDArray[Any]
    returned: Event = field(default_factory=Event)


def ring_layout(capacity: int, row_bytes: int) -> tuple[int, int]:
    """Rows in a chunk, and in the whole ring. A chunk's size ignores the capacity, so forks share chunks."""
    chunk_rows = max(1, min(_MOST_CHUNK_ROWS, BLOB_BYTES // row_bytes))
    return chunk_rows, (math.ceil(capacity / chunk_rows) + _SPARE_CHUNKS) * chunk_rows


class Ring:
    """Rows are known by their absolute insert count, so a chunk that has filled never changes."""

    def __init__(self, capacity: int, dtype: np.dtype[Any], device: torch.device) -> None:
        self.capacity, self.count = capacity, 0
        self._chunk_rows, self.size = ring_layout(capacity, dtype.itemsize)
        self.rows = np.zeros(self.size, dtype)
        self._lent: dict[int, Event] = {}
        # What updates read: on the CPU the same memory, elsewhere a mirror.
        self._bytes = torch.from_numpy(self.rows.view(np.uint8).reshape(self.size, -1))
        self.tensor = self._bytes if device.type == "cpu" else torch.zeros_like(self._bytes, device=device)
        self._mirrored = 0

    def append(self, row: Any) -> int:
        index = self.count
        if self._lent and (returned := self._lent.pop(index - self.size, None)):
            returned.wait()
        self.rows[index % self.size] = row
        self.count = index + 1
        return index

    def mirror(self) -> None:
        """Bring the device's copy up to date."""
        if self.tensor is not self._bytes:
            for slots in self.slots(max(self._mirrored, self.count - self.size), self.count):
                self.tensor[slots].copy_(self._bytes[slots], non_blocking=True)
            self._mirrored = self.count

    def slots(self, first: int, end: int) -> list[slice]:
        """Where rows first..end lie: one slice, or two when they wrap."""
        start, stop = first % self.size, first % self.size + end - first
        return [slice(start, stop)] if stop <= self.size else [slice(start, None), slice(stop - self.size)]

    def lend(self, oldest: int) -> list[Chunk]:
        """The chunks that hold rows from `oldest` on, with no copying. Return each before lending again."""
        chunks = []
        for first in range(oldest - oldest % self._chunk_rows, self.count, self._chunk_rows):
            (slots,) = self.slots(first, min(first + self._chunk_rows, self.count))
            chunks.append(Chunk(first, self.rows[slots]))
        self._lent = {chunk.first: chunk.returned for chunk in chunks}
        return chunks

    def load(self, first: int, content: bytes) -> None:
        """Put back a saved chunk. Chunks come oldest first."""
        rows = np.frombuffer(content, self.rows.dtype).reshape(-1, *self.rows.shape[1:])
        self.count = first + len(rows)
        self.rows[self.slots(first, self.count)[0]] = rows
