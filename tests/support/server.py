"""A real `qscope serve` in a subprocess, on loopback.

with Server(tmp_path) as server:
    run = server.wait_for(server.start_run(env="CartPole-v1"), "completed")
"""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode

import httpx
import psutil
from websockets.sync.client import ClientConnection, connect

from tests.support.waiting import is_gone, until

TOKEN = "the-owners-test-token"
Json = dict[str, Any]


def strict_json(text: str | bytes) -> Any:
    def refuse(constant: str) -> None:
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


class Server:
    """`arguments` follow `qscope serve`, and each of `settings` becomes a QSCOPE_* variable.

    It can be stopped or killed and started again, on the same data and port.
    """

    def __init__(self, folder: Path, *arguments: str, **settings: object) -> None:
        self.data_dir = folder / "data"
        self.log_path = folder / "server.log"
        self.arguments = arguments
        self.settings = {"data_dir": self.data_dir, "port": 0, "token": TOKEN, "no_browser": 1, **settings}
        self.api = httpx.Client(timeout=120, trust_env=False)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_error: object) -> None:
        self.kill()
        self.api.close()

    def prepare_process(self) -> None:
        """Runs in the new process. Under nohup, it would inherit that a closed terminal is ignored."""
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    def launch(self) -> subprocess.Popen[bytes]:
        """Start the process without waiting for it to serve."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith("QSCOPE_")}
        environment |= {f"QSCOPE_{name.upper()}": str(value or "") for name, value in self.settings.items()}
        environment["QSCOPE_PORT"] = str(self.settings["port"])
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self._log_start = log.tell()
            command = [sys.executable, "-m", "qscope", "serve", *self.arguments]
            self.process = subprocess.Popen(
                command,
                env=environment,
                stdout=log,
                stderr=log,
                stdin=subprocess.DEVNULL,
                start_new_session=True,  # so that a test can signal its whole group
                preexec_fn=self.prepare_process if os.name == "posix" else None,
            )
        return self.process

    def start(self) -> Self:
        self.launch()

        def printed_link() -> re.Match[str] | None:
            assert self.process.poll() is None, f"the server exited:\n{self.log}"
            return re.search(r"(http://\S+:(\d+))/\?token=(\S+)\n", self.log)

        found = until(printed_link, "the server to start")
        self.link, self.url, self.port, self.token = found[0].strip(), found[1], int(found[2]), found[3]
        self.settings["port"] = self.port
        self.api.base_url = httpx.URL(f"{self.url}/api")
        self.api.headers["Authorization"] = f"Bearer {self.token}"
        self.get("/health")
        return self

    @property
    def log(self) -> str:
        """What it has printed since it was last started."""
        return self.log_path.read_bytes()[self._log_start :].decode(errors="replace")

    def children(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def workers(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process(self.process.pid).children()
            return [worker for child in children for worker in child.children()]  # of the fork server
        return []

    def stop(self) -> int:
        """As Ctrl-C does. Returns the exit code."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(120)

    def kill(self) -> None:
        """End the server and its workers at once."""
        children = self.children() if self.process.poll() is None else []
        self.process.kill()
        self.process.wait()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        """The answer's JSON. Anything but success fails the test."""
        response = self.api.request(method, path, json=body, params=query or None)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return strict_json(response.content) if response.content else None

    def get(self, path: str, **query: Any) -> Any:
        return self.call("GET", path, **query)

    def post(self, path: str, body: object = None, **query: Any) -> Any:
        return self.call("POST", path, body, **query)

    def items(self, path: str, **query: Any) -> list[Json]:
        """Every page of a list."""
        found: list[Json] = []
        while True:
            page = self.get(path, limit=10_000, offset=len(found), **query)
            found += page["items"]
            if len(found) >= page["total"]:
                return found

    def start_run(self, **config: Any) -> int:
        return self.post("/runs", config)["id"]

    def wait_for(self, run_id: int, *statuses: str, step: int = 0, timeout: float = 120) -> Json:
        """The run, once it has passed `step` and, if any are given, has one of `statuses`."""

        def arrived() -> Json | None:
            run = self.get(f"/runs/{run_id}")
            if run["step"] >= step and (not statuses or run["status"] in statuses):
                return run
            assert run["status"] not in ("failed", "completed"), (
                f"{run['status']}: {run['error']}\n{self.log}"
            )
            return None

        return until(arrived, f"run {run_id} to be {statuses} at step {step}", timeout)

    def timeline(self, run_id: int) -> list[Json]:
        return self.items(f"/runs/{run_id}/log", timeline=True)

    def events(self, run_id: int) -> list[str]:
        return [entry["event"] for entry in self.timeline(run_id)]

    def trainer(self, run_id: int) -> psutil.Process | None:
        """The child process that is training a run, which its timeline names."""
        pids = [
            int(pid) for entry in self.timeline(run_id) for pid in re.findall(r"process (\d+)", entry["text"])
        ]
        # One that has just been killed stays a child until the server reaps it.
        return next((each for each in self.children() if each.pid in pids[-1:] and not is_gone(each)), None)

    def last_checkpoint(self, run_id: int) -> Json:
        return self.items(f"/runs/{run_id}/checkpoints")[-1]

    def result(self, run_id: int) -> tuple[bytes, list[Json]]:
        """What must equal an unbroken twin's: the last weights, and the episodes."""
        weights = self.api.get(f"/checkpoints/{self.last_checkpoint(run_id)['id']}/weights")
        return weights.raise_for_status().content, self.items(f"/runs/{run_id}/episodes")

    def stream(self, run_id: int, token: str | None = None, **query: Any) -> ClientConnection:
        address = f"ws{self.url.removeprefix('http')}/api/runs/{run_id}/stream?{urlencode(query)}"
        headers = {"Authorization": f"Bearer {token or self.token}"}
        return connect(
            address,
            additional_headers=headers,
            proxy=None,
            max_size=None,
            ping_interval=None,
            close_timeout=0.2,
        )
