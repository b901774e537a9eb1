"""How long each view takes to open on Pong, the first time, while it trains and once it is paused."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.contenders import serving
from benchmarks.interfaces import seconds_for
from benchmarks.racing import Row, Wanted
from tests.support.server import Server
from tests.support.streams import next_of

FULL_REPLAY = 55_000


def views_of(server: Server, run_id: int) -> dict[str, Callable[[], object]]:
    def first_frame(**query: object) -> None:
        with server.stream(run_id, facts=False, **query) as stream:
            next_of(stream, "frame")

    def rest(path: str) -> Callable[[], object]:
        return partial(server.get, f"/runs/{run_id}/{path}")

    episode = server.get(f"/runs/{run_id}/episodes", limit=1, sort="index", order="desc")["items"][0]["index"]
    checkpoint = server.items(f"/runs/{run_id}/checkpoints")[1]["id"]
    return {
        "Time travel": partial(first_frame, checkpoint=checkpoint, seed=0),
        "An episode": partial(first_frame, view="episode", episode=episode),
        "Saliency": partial(first_frame, extras="saliency"),
        "Activations": partial(first_frame, extras="activations"),
        "The controls": partial(first_frame, seed=0, extras="ahead"),
        "Network": rest("network"),
        "An update": rest("update"),
        "Backpropagation": rest("update/backprop"),
        "Replay": rest("replay"),
        "Diagnosis": rest("diagnosis"),
        "An episode's whole trace": rest(f"episodes/{episode}/trace"),
    }


def opening_times(wanted: Wanted) -> Iterator[Row]:
    with serving() as server:
        run_id = server.start_run(env="ALE/Pong-v5")
        server.wait_for(run_id, step=FULL_REPLAY, timeout=1800)
        live = {name: seconds_for(show) for name, show in views_of(server, run_id).items() if wanted(name)}
        server.post(f"/runs/{run_id}/pause")
        time.sleep(3)
        for name, show in views_of(server, run_id).items():
            if wanted(name):
                yield Row(name, f"{live[name]:.2f} s in training; {seconds_for(show):.2f} s paused")
