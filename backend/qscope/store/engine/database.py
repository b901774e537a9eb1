"""Runs store functions off the event loop: reads on a few threads, and every write on one."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError
from sqlalchemy.orm import Session

from qscope.errors import StartupError, UnavailableError, in_bytes
from qscope.store.engine.backends import READERS, open_backend
from qscope.store.engine.migrations import migrate
from qscope.store.events import StoreEvent, published

P = ParamSpec("P")
T = TypeVar("T")
Work = Callable[Concatenate[Session, P], T]


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


@contextmanager
def _raising_unavailable() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InterfaceError, sqlite3.OperationalError) as error:
        raise UnavailableError(f"the database cannot be used: {_cause(error)}") from error


class Database:
    """Each call is one transaction. Writes are serial, so each can check a state and then act on it."""

    def __init__(self, address: str | Path, disk_reserve: int = 0) -> None:
        self._disk_reserve = disk_reserve
        self.backend = open_backend(address)
        try:
            with self.backend.migrating() as connection:
                migrate(connection)
        except (DBAPIError, UnavailableError, StartupError) as error:
            free = self.backend.free_bytes()
            hint = "; the disk is full" if free is not None and free < disk_reserve else ""
            self.backend.close()
            raise StartupError(f"cannot open the database: {_cause(error)}{hint}") from error
        self._readers = ThreadPoolExecutor(READERS, "database-read")
        self._writer = ThreadPoolExecutor(1, "database-write")
        self._listeners: list[Callable[[StoreEvent], None]] = []

    def listen(self, listener: Callable[[StoreEvent], None]) -> None:
        """Listeners are called on the event loop, before the `write` that published the event returns."""
        self._listeners.append(listener)

    def room_for_runs(self) -> int | None:
        """The bytes that runs may still fill, where that is known. Raises UnavailableError if none.

        They leave the last of the disk alone, as even deleting a run takes a little room.
        """
        free = self.backend.free_bytes()
        if free is not None and free < self._disk_reserve:
            raise UnavailableError(f"the disk is full ({in_bytes(free)} left)")
        return None if free is None else free - self._disk_reserve

    async def read(self, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        def transact() -> T:
            with _raising_unavailable(), Session(self.backend.reader) as session:
                return work(session, *args, **kwargs)

        return await asyncio.get_running_loop().run_in_executor(self._readers, transact)

    async def write(self, work: Work[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        loop = asyncio.get_running_loop()

        def transact() -> T:
            with _raising_unavailable(), Session(self.backend.writer, expire_on_commit=False) as session:
                result = work(session, *args, **kwargs)
                session.commit()
                for event in published(session):
                    for listener in self._listeners:
                        loop.call_soon_threadsafe(listener, event)
                return result

        return await loop.run_in_executor(self._writer, transact)

    async def shrink(self) -> None:
        """Hand unused space back to the file system, a little at a time so that other writes get a turn."""
        with _raising_unavailable():
            while await asyncio.get_running_loop().run_in_executor(self._writer, self.backend.shrink):
                pass

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()
        self.backend.close()
