"""Every route that reads, the stream, the CLI and the pages, as the database grows."""

import asyncio
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from benchmarks.interfaces import seconds_for
from benchmarks.pages import PAGES, chromium, open_page
from benchmarks.racing import Row, Wanted
from qscope.protocol.workers.events import Episode, MetricPoint, Progress
from qscope.service.runs import controls
from qscope.service.settings import Settings
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.models import EpisodeRow, RunRow
from qscope.store.records import progress
from tests.support import records
from tests.support.server import Server
from tests.support.streams import next_of

SIZES = ((1, 0), (100, 5_000_000), (1000, 50_000_000))  # runs, and the steps that run 1 has been made to have
_WINDOW, _EPISODE = 2000, 250  # steps
_PARAMETERS = {
    "run_id": 1,
    "checkpoint_id": 1,
    "evaluation_id": 1,
    "experiment_id": 1,
    "index": 0,
    "name": "loss",
    "step": 1000,
    "env": "CartPole-v1",
}
_EXPERIMENT = {"name": "scale", "base": {"env": "CartPole-v1"}, "variants": {"quick": {}}, "seeds": [0]}


def _grow(session: Session, run_count: int, steps: int, names: list[str]) -> None:
    """Run 1 is a real one. Its record is carried on with made-up points and copies of its first episode."""
    run = session.get_one(RunRow, 1)
    first = session.scalars(select(EpisodeRow).filter_by(run_id=1, number=0)).one()
    played = Episode(0, first.score, first.length, first.seed, first.moves, first.checksum)
    for start in range(run.step, steps, 100 * _WINDOW):
        end = min(steps, start + 100 * _WINDOW)
        points = [
            MetricPoint(name, step, math.sin(step), -1, 1, 1)
            for step in range(start + _WINDOW, end + 1, _WINDOW)
            for name in names
        ]
        ended = [played._replace(step=step) for step in range(start + _EPISODE, end + 1, _EPISODE)]
        progress.record(session, 1, [Progress(end, end / 1000, points, ended)], uuid4().hex)
    for _ in range(run_count - sum(runs.count_by_status(session).values())):
        controls.halt(session, runs.create(session, records.make_plan()), "stopped")


def _routes(server: Server) -> Iterator[tuple[str, Callable[[], object]]]:
    """Taken from the OpenAPI document, so that a new route is timed too."""
    for template, methods in server.get("/openapi.json")["paths"].items():
        if "get" not in methods:
            continue
        needed = [each for each in methods["get"].get("parameters", []) if each["required"]]
        if all(each["name"] in _PARAMETERS for each in needed):
            path = template.removeprefix("/api").format(**_PARAMETERS)
            query = {each["name"]: _PARAMETERS[each["name"]] for each in needed if each["in"] == "query"}
            if server.api.get(path, params=query).is_success:
                yield f"`GET {template.removeprefix('/api')}`", partial(server.api.get, path, params=query)


def _first_frame(server: Server) -> None:
    with server.stream(1, view="play") as stream:
        next_of(stream, "frame")


def _command(server: Server, *words: str) -> None:
    environment = os.environ | {"QSCOPE_URL": server.url, "QSCOPE_TOKEN": server.token}
    subprocess.run([sys.executable, "-m", "qscope", *words], env=environment, check=True, capture_output=True)


def _time_everything(server: Server, wanted: Wanted) -> dict[str, float]:
    with chromium() as browser:
        calls = dict(_routes(server)) | {
            "`POST /config/preview`": partial(server.post, "/config/preview", {"env": "CartPole-v1"}),
            "`POST /runs`, then `DELETE`": lambda: server.call(
                "DELETE", f"/runs/{server.start_run(env='Taxi-v4')}"
            ),
            "Websocket, to the first frame": partial(_first_frame, server),
            "`qscope list`": partial(_command, server, "list"),
            "`qscope show 1`": partial(_command, server, "show", "1"),
        }
        calls |= {
            f"The page `{path}`": lambda path=path: open_page(browser, server, path).close() for path in PAGES
        }
        return {
            name: median(seconds_for(call) for _ in range(5)) for name, call in calls.items() if wanted(name)
        }


def as_data_grows(wanted: Wanted) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        server, timings = Server(Path(folder)), []
        try:
            server.start().post("/experiments", _EXPERIMENT)
            server.wait_for(1, "completed")
            names = [metric["name"] for metric in server.get("/runs/1/metrics")]
            for run_count, steps in SIZES:
                server.stop()
                database = Database(Settings(data_dir=server.data_dir).database_address)
                asyncio.run(database.write(_grow, run_count, steps, names))
                database.close()
                start_up = seconds_for(server.start)
                timings.append({"Start-up": start_up} | _time_everything(server, wanted))
        finally:
            server.kill()
    for name in timings[-1]:
        new, medium, large = (1000 * timing[name] for timing in timings)
        yield Row(
            name, f"{new:.0f}, {medium:.0f}, {large:.0f} ms", "", f"{large / medium:.1f}x for 10x the data"
        )
