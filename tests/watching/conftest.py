"""One server for the tests of watched loops."""

from collections.abc import Iterator
from functools import partial

import pytest

import qscope
from tests.support.server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory) -> Iterator[Server]:
    with Server(tmp_path_factory.mktemp("watching")) as started:
        yield started
        assert "Traceback" not in started.log


@pytest.fixture(scope="session")
def watch(server):
    """As from another machine: by URL and token."""
    return partial(qscope.watch, url=server.url, token=server.token)
