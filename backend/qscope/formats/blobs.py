"""Files as compressed blobs that are addressed by hash."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

import zstandard

from qscope.protocol.workers.manifest import BLOB_BYTES, Blob


def split_file(content: bytes) -> Iterator[Blob]:
    view = memoryview(content)
    for start in range(0, len(view), BLOB_BYTES):
        part = view[start : start + BLOB_BYTES]
        yield Blob(sha256(part).hexdigest(), zstandard.compress(part, level=1))


def join_file(compressed_parts: Iterable[bytes]) -> bytes:
    return b"".join(map(zstandard.decompress, compressed_parts))
