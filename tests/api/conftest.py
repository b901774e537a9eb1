"""Servers take seconds to start, so the API's tests share one on each kind of database."""

from collections.abc import Iterator

import pytest

from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, FAULTY_ENVS, SMALL


@pytest.fixture(scope="session")
def server(api_database_url, tmp_path_factory) -> Iterator[Server]:
    folder = tmp_path_factory.mktemp("server")
    with Server(folder, "--import", FAULTY_ENVS, database_url=api_database_url, max_viewers=8) as started:
        yield started
        assert started.stop() == 0
        assert "Traceback" not in started.log


@pytest.fixture(scope="session")
def completed(server) -> int:
    """A run that has finished, its evaluations included. Tests leave its training as it is."""
    run_id = server.wait_for(server.start_run(**SMALL), "completed")["id"]
    until(lambda: all(item["status"] == "completed" for item in server.items(f"/runs/{run_id}/evaluations")))
    return run_id


@pytest.fixture
def training(server) -> Iterator[int]:
    run_id = server.wait_for(server.start_run(**ENDLESS), step=1000)["id"]
    yield run_id
    server.api.delete(f"/runs/{run_id}")
