"""Files as compressed blobs that are addressed by hash."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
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


def check_blob(blob: Blob) -> None:
    """Raises ValueError for one that came from elsewhere, unless it is what its digest says."""
    with suppress(zstandard.ZstdError):
        is_small = 0 <= zstandard.frame_content_size(blob.data) <= BLOB_BYTES
        if is_small and sha256(zstandard.decompress(blob.data)).hexdigest() == blob.digest:
            return
    raise ValueError("it does not match its hash")
