"""How a checkpoint is stored: named files, each a list of compressed blobs addressed by hash."""

from dataclasses import dataclass
from typing import Any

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
