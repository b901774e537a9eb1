"""Training one config, through a qscope server."""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from qscope.service.scheduling.machine import usable_cores
from tests.support.server import Json, Server

CORES = usable_cores()


@contextmanager
def serving(*arguments: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), *arguments) as server:
        server.get("/environments")
        time.sleep(3)  # until the warm spare has finished importing
        yield server


class Viewer(Thread):
    """Reads a run's stream to its last step, noting when each batch of metrics arrived."""

    def __init__(self, stream, last_step: int) -> None:
        super().__init__(daemon=True)
        self.stream, self.last_step = stream, last_step
        self.arrivals: list[tuple[float, int]] = []
        self.start()

    def run(self) -> None:
        for message in self.stream:
            if isinstance(message, str) and (fact := json.loads(message))["type"] == "metrics":
                self.arrivals.append((time.perf_counter(), fact["step"]))
                if fact["step"] >= self.last_step:
                    return

    def steps_per_second(self, first_step: int) -> float:
        (began, first), *_, (ended, last) = [arrival for arrival in self.arrivals if arrival[1] >= first_step]
        return (last - first) / (ended - began)


def watch_training(server: Server, request: Json, view: str = "play") -> tuple[int, Viewer]:
    run = server.post("/runs", request)
    with server.stream(run["id"], view=view, after=0) as stream:
        viewer = Viewer(stream, run["config"]["total_steps"])
        viewer.join()
    return run["id"], viewer


def resolved(server: Server, request: Json) -> Json:
    return server.post("/config/preview", request)["config"]
