"""The files of an SQLite database: who may use them, and finding one that was made in the wrong place."""

import logging
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import make_url

from qscope.errors import StartupError

IN_USE = (
    "another qscope server is using this database; stop it, or choose another --data-dir or --database-url"
)
LOCK_TIMEOUT_SECONDS = 2  # a server that was just killed may take a moment to let go

logger = logging.getLogger("qscope")


def lock(path: Path) -> FileLock:
    """Keeps a second server out until it is released."""
    held = FileLock(f"{path}.lock", mode=0o600, thread_local=False)
    try:
        held.acquire(timeout=LOCK_TIMEOUT_SECONDS)
    except Timeout:
        raise StartupError(IN_USE) from None
    return held


def make_private(path: Path) -> None:
    """The database holds the audience's token and every run's arguments.

    SQLite gives the side files that it makes the database's own mode.
    """
    path.touch(0o600)
    for suffix in ("", "-wal", "-shm", "-journal", ".lock"):
        try:
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").chmod(0o600)
        except PermissionError:  # it is another user's, or its file system has no modes
            logger.warning(
                "%s%s cannot be made private, so other users may be able to read it.", path, suffix
            )


def recover_misplaced(path: Path) -> None:
    """qscope 0.1.0 read the path as a URL, so a ? or a %20 in it led somewhere else.

    That database is copied and not moved, since another data dir may lead to it as well.
    """
    misplaced = Path(make_url(f"sqlite:///{path}").database or path)
    if path.exists() or not misplaced.is_file():
        return
    partial = path.with_suffix(".partial")
    held = lock(misplaced)
    try:
        partial.unlink(missing_ok=True)
        make_private(misplaced)
        make_private(partial)
        with closing(sqlite3.connect(misplaced)) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
        partial.replace(path)
    except sqlite3.Error as error:
        partial.unlink(missing_ok=True)
        raise StartupError(f"cannot copy this data dir's database from {misplaced}: {error}") from None
    finally:
        held.release()
    logger.warning("The database was copied into the data dir from %s, which it no longer uses.", misplaced)
