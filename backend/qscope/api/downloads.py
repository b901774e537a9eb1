"""Answers that are files."""

from collections.abc import Iterator
from typing import IO, Any

from fastapi import Response
from fastapi.responses import StreamingResponse

BINARY = "application/octet-stream"
_CHUNK_BYTES = 2**20


def responds_with(*media_types: str) -> dict[str, Any]:
    """A route's options, so that the OpenAPI document names what it answers with."""
    return {"response_class": Response, "responses": {200: {"content": {kind: {} for kind in media_types}}}}


def download(content: bytes | IO[bytes], filename: str, media_type: str) -> Response:
    """A file is sent from its start up to where it stands, and then closed."""
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    if isinstance(content, bytes):
        return Response(content, 200, headers, media_type)
    headers["Content-Length"] = str(content.tell())
    return StreamingResponse(_chunks(content), 200, headers, media_type)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
