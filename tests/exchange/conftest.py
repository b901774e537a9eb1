"""One server for the tests of the command line, the client, imports and exports."""

from collections.abc import Iterator

import pytest

from qscope.client import Client, RunHandle
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import FAULTY_ENVS, SMALL


@pytest.fixture(scope="session")
def home(tmp_path_factory) -> Iterator[Server]:
    """Its token is in its data dir, as a user's is."""
    with Server(
        tmp_path_factory.mktemp("home"), "--import", FAULTY_ENVS, token=None, max_import="64MiB"
    ) as started:
        yield started
        assert started.stop() == 0
        assert "Traceback" not in started.log


@pytest.fixture(scope="session")
def client(home) -> Iterator[Client]:
    with Client(data_dir=home.data_dir) as opened:
        yield opened


@pytest.fixture(scope="session")
def trained(home, client) -> RunHandle:
    """Tests leave it as it is."""
    run = client.start(SMALL, name="=1+1 <b>../../x [red]").wait()
    until(lambda: all(item["status"] == "completed" for item in home.items(f"/runs/{run.id}/evaluations")))
    return run.refresh()
