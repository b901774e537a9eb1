"""A real Ray cluster on loopback. Ray probes outside addresses, so start it only in `isolated` tests."""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil
import pytest

from tests.support.programs import find_program, require
from tests.support.waiting import until

_INSIDE = "QSCOPE_TEST_ISOLATED"
_NAMESPACES = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]


def ran_isolated(request: pytest.FixtureRequest) -> bool:
    """Run the calling test again, with no network but loopback. False in that second run.

    It has its own process ids too, so all that it started ends with it.
    """
    if os.environ.get(_INSIDE):
        subprocess.run([find_program("ip"), "link", "set", "lo", "up"], check=True)
        return False
    require(find_program("unshare") and find_program("ip"), "unshare or iproute2")
    require(not subprocess.run(["unshare", *_NAMESPACES, "true"]).returncode, "support for user namespaces")
    # The shell stays as the first process, to reap orphans.
    test = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "", request.node.nodeid]
    result = subprocess.run(
        ["unshare", *_NAMESPACES, "sh", "-c", '"$@"; exit $?', "sh", *test],
        cwd=request.config.rootpath,
        env=os.environ
        | {
            _INSIDE: "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        },
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "1 passed" in result.stdout
    return True


class RayCluster:
    ADDRESS = "127.0.0.2:6379"  # Ray swaps 127.0.0.1 for an address of its own choice

    def __enter__(self) -> Self:
        assert os.environ.get(_INSIDE)
        self._folder = tempfile.TemporaryDirectory(
            prefix="ray-", ignore_cleanup_errors=True
        )  # for short sockets
        self._nodes: dict[str, subprocess.Popen[bytes]] = {}
        return self

    def __exit__(self, *_error: object) -> None:
        for ip in list(self._nodes):
            self.kill_node(ip)
        self._folder.cleanup()

    def add_node(self, ip: str, cores: int, memory: int) -> None:
        """The first is the head."""
        head = ["--head", "--include-dashboard=false", f"--temp-dir={self._folder.name}"]
        command = [
            *(sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"),
            *([f"--address={self.ADDRESS}"] if self._nodes else head),
            f"--node-ip-address={ip}",
            f"--num-cpus={cores}",
            f"--memory={memory}",
            f"--object-store-memory={100 * 2**20}",
        ]
        log = Path(self._folder.name, f"{ip}.log")
        with log.open("wb") as file:
            environment = os.environ | {"PYTHONUNBUFFERED": "1"}
            node = subprocess.Popen(command, stdout=file, stderr=file, cwd=self._folder.name, env=environment)
        until(lambda: "runtime started" in log.read_text() or node.poll() is not None, f"node {ip}")
        assert node.poll() is None, log.read_text()
        self._nodes[ip] = node

    def kill_node(self, ip: str) -> None:
        """As a power cut would: every process of it, with no warning."""
        node = self._nodes.pop(ip)
        for process in [psutil.Process(node.pid), *psutil.Process(node.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        node.wait()
