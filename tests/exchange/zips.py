"""Altering zips, and seeing that a refused one leaves nothing."""

import io
import sqlite3
import zipfile
from contextlib import closing

from tests.support.server import Server


def rewritten(content: bytes, changes: dict[str, bytes | None]) -> bytes:
    """None removes a member."""
    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for name, member in ({name: source.read(name) for name in source.namelist()} | changes).items():
            if member is not None:
                copy.writestr(name, member)
    return result.getvalue()


def member(content: bytes, name: str) -> bytes:
    return zipfile.ZipFile(io.BytesIO(content)).read(name)


def upload(server: Server, content: bytes, **query: str):
    return server.api.post("/imports", files={"file": ("model.zip", content)}, params=query)


def _stored(server: Server) -> object:
    with closing(sqlite3.connect(server.data_dir / "qscope.db")) as database:
        runs = database.execute("SELECT id FROM runs").fetchall()
        unlisted = database.execute(
            "SELECT digest FROM blobs EXCEPT SELECT digest FROM parts EXCEPT SELECT digest FROM loose_blobs"
        )
        return runs, unlisted.fetchall(), sorted(server.data_dir.iterdir())


def refusal(server: Server, content: bytes, **query: str) -> str:
    """The status and the answer, for an upload that must change nothing."""
    before = _stored(server)
    response = upload(server, content, **query)
    assert _stored(server) == before
    return f"{response.status_code} {response.text}"
