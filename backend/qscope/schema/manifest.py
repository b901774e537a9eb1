"""How a checkpoint is stored: named files, each a list of compressed blobs addressed by hash."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import zstandard

BLOB_BYTES = 4 * 2**20
WEIGHTS = "weights"  # the online network as safetensors; every checkpoint has this file


@dataclass(frozen=True)
class Blob:
    digest: str  # SHA-256 of the uncompressed bytes, in hex
    data: bytes  # zstd


@dataclass(frozen=True)
class Manifest:
    step: int
    seconds: float  # training time up to this step
    files: dict[str, list[str]]  # name → its blobs' digests, in order
    state: dict[str, Any] | None  # strict JSON that only the trainer reads; None when there are weights alone


def split_file(content: bytes) -> Iterator[Blob]:
    view = memoryview(content)
    for start in range(0, len(view), BLOB_BYTES):
        part = view[start : start + BLOB_BYTES]
        yield Blob(sha256(part).hexdigest(), zstandard.compress(part, level=1))


def join_file(compressed_parts: Iterable[bytes]) -> bytes:
    return b"".join(map(zstandard.decompress, compressed_parts))
