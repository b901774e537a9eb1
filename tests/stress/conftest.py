from collections.abc import Iterator

import psutil
import pytest

from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import SMALL

MOST_SERVER_BYTES = 2**30
MOST_WORKER_BYTES = 4 * 2**30
MOST_SECONDS_A_REQUEST = 60


@pytest.fixture(scope="module")
def capped(tmp_path_factory) -> Iterator[Server]:
    """A server whose run 1 and experiment 1 are complete. Input that costs too much ends in an error."""
    with Server(tmp_path_factory.mktemp("capped"), cores=1, memory="2GiB", max_import="64MiB") as server:
        experiment = {"name": "two seeds", "base": SMALL | {"total_steps": 600}, "seeds": 2}
        for run in server.post("/experiments", experiment)["runs"]:
            server.wait_for(run["id"], "completed")
        until(lambda: server.get("/experiments/1/summary")["settled"])
        for worker in server.workers():
            worker.rlimit(psutil.RLIMIT_DATA, (MOST_WORKER_BYTES, MOST_WORKER_BYTES))
        limits = (MOST_SERVER_BYTES, psutil.RLIM_INFINITY)
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_DATA, limits)
        server.api.timeout = MOST_SECONDS_A_REQUEST
        yield server
        assert "Traceback" not in server.log
        assert "starting another" not in server.log
