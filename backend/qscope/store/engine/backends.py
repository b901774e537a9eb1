"""What differs between SQLite and PostgreSQL: connecting, locking out a second server, freeing space."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from qscope.errors import StartupError, UnavailableError
from qscope.store.engine.sqlite_files import IN_USE, LOCK_TIMEOUT_SECONDS, lock, make_private

READERS = 8


class Backend(ABC):
    reader: Engine
    writer: Engine  # one connection

    def migrating(self) -> AbstractContextManager[Connection]:
        """A transaction in which tables can be altered."""
        return self.writer.begin()

    def free_bytes(self) -> int | None:
        """Room left on the database's disk, where that can be known."""
        return None

    @abstractmethod
    def shrink(self) -> bool:
        """Hand some unused space back to the file system. True if there is more."""

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()


class Sqlite(Backend):
    _PRAGMAS = (
        "auto_vacuum = INCREMENTAL",  # takes effect only ahead of the first write, so it comes first
        "journal_mode = WAL",
        "synchronous = NORMAL",
        "foreign_keys = ON",
        "secure_delete = OFF",  # some builds would write zeros over every deleted blob
        f"journal_size_limit = {32 * 2**20}",
    )

    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:"):
            raise StartupError("an SQLite database needs a file, as in sqlite:///qscope.db")
        self._path = Path(str(url.database)).resolve()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = lock(self._path)
        make_private(self._path)
        self.writer = self._engine(url, 1, self._PRAGMAS)
        self.reader = self._engine(url, READERS, ("query_only = ON",))

    @staticmethod
    def _engine(url: URL, connections: int, pragmas: tuple[str, ...]) -> Engine:
        # Left to itself, the driver begins no transaction for reads or for migrations.
        engine = create_engine(url, pool_size=connections, connect_args={"isolation_level": None})
        event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

        @event.listens_for(engine, "connect")
        def configure(connection: Any, _record: object) -> None:
            for pragma in pragmas:
                connection.execute(f"PRAGMA {pragma}")

        return engine

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        with self.writer.connect() as connection:
            # SQLite alters a table by copying and dropping it, and the drop would cascade to other tables.
            driver: Any = connection.connection.driver_connection
            driver.execute("PRAGMA foreign_keys = OFF")
            with connection.begin():
                yield connection
            driver.execute("PRAGMA foreign_keys = ON")

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._path.parent).free

    def shrink(self) -> bool:
        with self.writer.connect() as connection:
            driver: Any = connection.connection.driver_connection
            driver.executescript("PRAGMA incremental_vacuum(2000)")
            (unused_pages,) = driver.execute("PRAGMA freelist_count").fetchone()
            if not unused_pages:
                driver.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            return bool(unused_pages)

    def close(self) -> None:
        super().close()
        self._lock.release()


class Postgres(Backend):
    _LOCK_KEY = int.from_bytes(b"qscope")

    def __init__(self, url: URL) -> None:
        # Without these, a server that vanishes from the network would hold a thread for many minutes.
        timeouts = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
        url = url.set(drivername="postgresql+psycopg", query={**timeouts, **url.query})
        try:
            self.writer = create_engine(url, pool_size=1, max_overflow=0, pool_pre_ping=True)
        except ImportError:
            raise StartupError("PostgreSQL needs a driver: pip install 'qscope[postgres]'") from None
        self.reader = create_engine(
            url, pool_size=READERS, pool_pre_ping=True, isolation_level="REPEATABLE READ"
        )
        event.listen(self.writer, "connect", self._lock)

    def _lock(self, connection: Any, _record: object) -> None:
        """The connection that writes holds the lock, so nothing is written without it after a reconnect."""
        deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
        while not connection.execute("SELECT pg_try_advisory_lock(%s)", [self._LOCK_KEY]).fetchone()[0]:
            if time.monotonic() > deadline:
                connection.close()
                raise UnavailableError(IN_USE)
            time.sleep(0.1)
        connection.commit()

    def shrink(self) -> bool:
        with self.writer.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM (SKIP_LOCKED) blobs")
        return False


def open_backend(address: str | Path) -> Backend:
    """A URL, or the path of an SQLite file."""
    if isinstance(address, Path):
        return Sqlite(URL.create("sqlite", database=str(address)))
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        raise StartupError("the database URL should look like postgresql://user:password@host/name") from None
    match url.get_backend_name():
        case "sqlite":
            return Sqlite(url)
        case "postgresql" | "postgres":
            return Postgres(url)
        case other:
            raise StartupError(f"qscope stores its data in sqlite or postgresql, not {other}")
