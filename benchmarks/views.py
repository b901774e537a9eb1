"""How long each view takes to open on Pong, while it trains and once it is paused. Tabs go first, cold."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from playwright.sync_api import Page

from benchmarks.contenders import serving
from benchmarks.interfaces import seconds_for
from benchmarks.pages import chromium, open_page
from benchmarks.racing import Row, Wanted
from tests.support.server import Server
from tests.support.streams import next_of

FULL_REPLAY = 55_000
TABS = {  # and the last thing that each shows
    "Update": "role=group[name='Layers']",
    "Replay": "role=region[name='Most surprising'] >> role=listitem",
    "Network": "role=img[name='Activations of dense1']",
    "Value map": "text=state is a picture",
    "Episodes": "role=table[name='Episodes'] >> tbody tr",
}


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


def tabs_of(page: Page) -> dict[str, Callable[[], object]]:
    def show(tab: str) -> None:
        page.get_by_role("radio", name=tab, exact=True).last.check()
        page.locator(TABS[tab]).first.wait_for()

    return {f"The {tab} tab, in Chromium": partial(show, tab) for tab in TABS}


def _time_views(server: Server, run_id: int, wanted: Wanted) -> dict[str, float]:
    def timed(views: dict[str, Callable[[], object]]) -> dict[str, float]:
        return {name: seconds_for(show) for name, show in views.items() if wanted(name)}

    with chromium() as browser:
        in_browser = timed(tabs_of(open_page(browser, server, f"/runs/{run_id}")))
    return in_browser | timed(views_of(server, run_id))


def opening_times(wanted: Wanted) -> Iterator[Row]:
    with serving() as server:
        run_id = server.start_run(env="ALE/Pong-v5")
        server.wait_for(run_id, step=FULL_REPLAY, timeout=1800)
        live = _time_views(server, run_id, wanted)
        server.post(f"/runs/{run_id}/pause")
        time.sleep(3)
        for name, paused in _time_views(server, run_id, wanted).items():
            yield Row(name, f"{live[name]:.2f} s in training; {paused:.2f} s paused")
