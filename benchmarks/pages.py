"""The dashboard in Chromium: how long a page takes to show its content, and how it holds up for an hour."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.contenders import serving
from benchmarks.racing import Row, Wanted
from tests.support.programs import find_program
from tests.support.server import Server

_CHART = "figure[data-points]:not([data-points='0'])"
PAGES = {  # and what shows that each is ready
    "/": "tbody tr",
    "/new": "img",
    "/runs/1": _CHART,
    "/experiments": "a[href$='experiments/1']",
    "/experiments/1": "figure svg[font-size] text",
    "/lessons": "a[href$='markov']",
    "/lessons/09-markov": ".katex",
}
SOAK_MINUTES = int(os.environ.get("SOAK_MINUTES", 60))

_COUNT_FRAMES = """() => new Promise(done => {
    let frames = 0;
    const began = performance.now();
    const count = now => now - began > 5000 ? done(frames / 5) : (frames++, requestAnimationFrame(count));
    requestAnimationFrame(count);
})"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_program("chromium"), args=["--disable-background-networking"]
        )


def open_page(browser: Browser, server: Server, path: str) -> Page:
    """With an empty cache."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(f"{server.url}{path}{'&' if '?' in path else '?'}token={server.token}")
    page.wait_for_selector(PAGES[path])
    return page


def soak(wanted: Wanted) -> Iterator[Row]:
    """The Run page of a Breakout agent that trains all the while."""
    with serving() as server, chromium() as browser:
        server.start_run(env="ALE/Breakout-v5", total_steps=20_000_000)
        page = open_page(browser, server, "/runs/1")
        tools = page.context.new_cdp_session(page)
        for sixth in range(1, 7):
            time.sleep(10 * SOAK_MINUTES - 5)
            rate = page.evaluate(_COUNT_FRAMES)
            tools.send("HeapProfiler.collectGarbage")
            heap, nodes = (
                tools.send("Runtime.getHeapUsage")["usedSize"],
                tools.send("Memory.getDOMCounters")["nodes"],
            )
            yield Row(
                f"The Run page after {sixth * SOAK_MINUTES / 6:g} minutes",
                f"{rate:.0f} frames/s, {heap / 1e6:.1f} MB of heap, {nodes:,} nodes",
            )
