from collections.abc import Iterator
from contextlib import closing

import pytest
from sqlalchemy.orm import Session

from qscope.store.engine.database import Database


@pytest.fixture(scope="session")
def _database(request, shared_database_url) -> Iterator[Database]:
    """Not the shared database itself, which a server may be holding."""
    is_postgres = shared_database_url.startswith("postgresql")
    url = (
        request.getfixturevalue("postgres").new_database() if is_postgres else f"{shared_database_url}.store"
    )
    with closing(Database(url)) as opened:
        yield opened


@pytest.fixture
def session(_database) -> Iterator[Session]:
    """One transaction on each kind of database, which is never committed."""
    with Session(_database.backend.writer) as opened:
        yield opened
