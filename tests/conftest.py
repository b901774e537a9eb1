"""Databases and a proxy for any test, and what keeps a run of the tests short."""

import gc
import os
import signal
import sys
from collections.abc import Iterator
from importlib.util import find_spec

import pytest

from tests.support.nginx import base  # noqa: F401 (a fixture)
from tests.support.postgres import Postgres
from tests.support.programs import find_program, require
from tests.support.scheduling import FolderScheduling, rank

DATABASES = ["sqlite", "postgresql"]

# A shell starts a background job with Ctrl-C ignored, which the processes that tests start would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
# By default idle threads spin, on cores that the other processes need. Torch and NumPy read these on import.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """All that is imported stays, so the garbage collector need never walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(1)  # the tests' networks are too small to gain from more


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: rank(item.nodeid))


def pytest_xdist_make_scheduler(config, log):
    return FolderScheduling(config, log)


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
