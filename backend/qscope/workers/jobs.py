"""Work that a player does a little at a time."""

from collections.abc import Generator
from typing import Any, TypeVar

from qscope.schema.manifest import Manifest, join_file

Result = TypeVar("Result")

SLICE_SECONDS = 0.01

# It yields None whenever other work may go first, or digests, for which it is sent the blobs.
Job = Generator[list[str] | None, Any, Result]


def read_file(manifest: Manifest, name: str) -> Job[bytes]:
    return join_file((yield manifest.files[name]))
