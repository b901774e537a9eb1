"""A real Ray cluster on loopback. Ray probes outside addresses, so only an isolated test may start it."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from tests.support.isolation import is_isolated
from tests.support.waiting import until


class RayCluster:
    ADDRESS = "127.0.0.2:6379"  # Ray swaps 127.0.0.1 for an address of its own choice

    def __enter__(self) -> Self:
        assert is_isolated()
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
