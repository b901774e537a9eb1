"""Databases and a proxy for any test."""

import signal
from collections.abc import Iterator
from importlib.util import find_spec

import pytest

from tests.support.nginx import base  # noqa: F401 (a fixture)
from tests.support.postgres import Postgres
from tests.support.programs import find_program, require

DATABASES = ["sqlite", "postgresql"]

# A shell starts a background job with Ctrl-C ignored, which the processes that tests start would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    require(find_program("initdb"), "PostgreSQL")
    require(find_spec("psycopg"), "psycopg")
    with Postgres() as started:
        yield started


def _new_database(request: pytest.FixtureRequest, folder: object) -> str:
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database()
    return f"sqlite:///{folder}/qscope.db"


@pytest.fixture(params=DATABASES)
def database_url(request, tmp_path) -> str:
    """An empty database of each kind."""
    return _new_database(request, tmp_path)


@pytest.fixture(scope="session", params=DATABASES)
def shared_database_url(request, tmp_path_factory) -> str:
    return _new_database(request, tmp_path_factory.mktemp("database"))


# The default run leaves PostgreSQL to the tests of the store, of archives, of recovery and of released data.
@pytest.fixture(scope="session", params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def api_database_url(request, tmp_path_factory) -> str:
    return _new_database(request, tmp_path_factory.mktemp("database"))
