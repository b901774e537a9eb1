from collections.abc import Iterator
from pathlib import Path

import pytest

from qscope.config.merging import merge
from tests.support.server import Server
from tests.support.workloads import ATARI, SMALL


@pytest.fixture(scope="package")
def server(tmp_path_factory) -> Iterator[Server]:
    imports = [f"--import={Path(__file__).parents[1] / name}" for name in ("toys.py", "own_parts.py")]
    with Server(tmp_path_factory.mktemp("server"), *imports) as started:
        yield started
        assert started.stop() == 0
        assert "Traceback" not in started.log


@pytest.fixture(scope="package")
def cartpole(server) -> int:
    return server.wait_for(server.start_run(**SMALL), "completed")["id"]


@pytest.fixture(scope="package")
def pong(server) -> int:
    """Its actions are sticky, and its games last about 250 moves."""
    changes = {"total_steps": 600, "atari": {"max_frames": 1000}, "evaluation": {"episodes": 0}}
    return server.wait_for(server.start_run(**merge(ATARI, changes)), "completed")["id"]
