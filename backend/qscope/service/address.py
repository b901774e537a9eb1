"""How the command line and the client find the server of a data dir, and its token."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode

from filelock import FileLock, Timeout
from pydantic import BaseModel

from qscope.service.settings import Settings

_LOCK_TIMEOUT_SECONDS = 1  # someone who is looking for a server holds the lock for an instant


class Address(BaseModel):
    url: str
    temporary: bool


def link(url: str, token: str, page: str = "") -> str:
    """It signs a browser in."""
    return f"{url}/{page}?{urlencode({'token': token})}"


def token_path(settings: Settings) -> Path:
    return settings.data_dir / "token"


def _files(settings: Settings) -> tuple[Path, FileLock]:
    return settings.data_dir / "server.json", FileLock(settings.data_dir / "server.lock")


def has_been_served(settings: Settings) -> bool:
    return _files(settings)[0].exists()


@contextmanager
def advertising(settings: Settings, url: str) -> Iterator[None]:
    """The lock shows that the address is current, so no token goes to whoever took a dead server's port."""
    path, lock = _files(settings)
    try:
        # Another database's server may share this data dir, and on a full disk pages must still be served.
        with suppress(Timeout, OSError):
            with lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS):
                path.write_text(Address(url=url, temporary=settings.temporary is not None).model_dump_json())
            # Only now, so that a failed write advertises nothing.
            lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS)
        yield
    finally:
        lock.release()


def find_server(settings: Settings) -> Address | None:
    """It may still be starting, or be on its way out."""
    path, lock = _files(settings)
    if path.exists():
        try:
            with lock.acquire(timeout=0.1, poll_interval=0.02):
                return None
        except Timeout:
            return Address.model_validate_json(path.read_text())
    return None
