"""How long people wait: for the server, for the first frame, and for REST on a large database."""

import asyncio
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from sqlalchemy.orm import Session

from benchmarks.contenders import serving, watch_training
from benchmarks.racing import Row, Wanted
from qscope.service.runs import controls
from qscope.service.settings import Settings
from qscope.store import runs
from qscope.store.engine.database import Database
from tests.support import records
from tests.support.server import Json, Server
from tests.support.streams import next_of
from tests.support.waiting import until

RUNS, POINTS = 1000, 1_000_000


def seconds_for(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _start_up() -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        with Server(Path(folder)) as server:
            server.api.get(server.url).raise_for_status()
            return time.perf_counter() - began


def _first_frame(server: Server, env: str) -> float:
    began = time.perf_counter()
    run_id = server.start_run(env=env)
    with server.stream(run_id, view="play") as stream:
        next_of(stream, "frame")
        seconds = time.perf_counter() - began
    server.call("DELETE", f"/runs/{run_id}")
    time.sleep(3)
    return seconds


def _last_score(server: Server, request: Json) -> Row:
    """From a run's last step until all its checkpoints are scored."""
    began = time.perf_counter()
    run_id, _ = watch_training(server, request)
    trained = time.perf_counter()
    server.wait_for(run_id, "completed", timeout=600)
    path = f"/runs/{run_id}/evaluations"
    until(lambda: all(each["status"] == "completed" for each in server.items(path)), timeout=600)
    late, training = time.perf_counter() - trained, trained - began
    name = f"Last step to last score, {request['env']}"
    return Row(name, f"{late:.1f} s", f"trained for {training:.0f} s", f"{late / training:.0%}")


def _fill(session: Session) -> None:
    """Run 1 has a long series, and all are stopped."""
    records.start_run(session, total_steps=POINTS + 1)
    for first in range(1, POINTS, 10_000):
        records.record_points(
            session, 1, [records.point(s, math.sin(s)) for s in range(first, first + 10_000)]
        )
    records.save(session, 1, POINTS)  # or stopping would take the run back to its start
    for _ in range(RUNS - 1):
        runs.create(session, records.make_plan())
    for run_id in range(1, RUNS + 1):
        controls.halt(session, run_id, "stopped")


def _large_database() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        server.data_dir.mkdir()
        database = Database(Settings(data_dir=server.data_dir).database_address)
        asyncio.run(database.write(_fill))
        database.close()
        with server:
            server.get("/environments")
            time.sleep(3)
            assert server.get("/runs/1/metrics/loss")["step"][-1] == POINTS
            for name, path in {
                "A chart of a 1M-point series": "/runs/1/metrics/loss?points=1000",
                "The same, zoomed to a tenth": "/runs/1/metrics/loss?points=1000&start=412345&end=512345",
                "A page of 50 of 1,000 runs": "/runs?limit=50",
                "All 1,000 runs": "/runs?limit=1000",
            }.items():
                times = [
                    seconds_for(lambda path=path: server.api.get(path).raise_for_status()) for _ in range(9)
                ]
                yield Row(name, f"{1000 * median(times):.0f} ms")


def latencies(wanted: Wanted) -> Iterator[Row]:
    if wanted("first page"):
        yield Row("Command to first page", f"{median(_start_up() for _ in range(3)):.2f} s")
    if wanted("first frame"):
        with serving() as server:
            for env in ("CartPole-v1", "ALE/Pong-v5"):
                measure = partial(_first_frame, server, env)
                yield Row(f"Start to first frame, {env}", f"{median(measure() for _ in range(3)):.2f} s")
    if wanted("last score"):
        with serving() as server:
            yield _last_score(server, {"env": "CartPole-v1"})
            yield _last_score(server, {"env": "ALE/Qbert-v5", "total_steps": 40_000})
    if wanted("large database"):
        yield from _large_database()
