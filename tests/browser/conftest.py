"""Chromium, and a real server with the built dashboard."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, ConsoleMessage, Page, expect, sync_playwright

from qscope.api.pages import STATIC
from tests.support.programs import find_program, require
from tests.support.server import Server
from tests.support.workloads import FAULTY_ENVS, SMALL

EXAMPLE_PARTS = str(Path(__file__).parents[2] / "examples/parts.py")
# Only ends a test that would otherwise hang.
PATIENCE_MS = 60_000
# These cannot be made without arguments, so the gallery gets a 404 for their pictures, and shows an icon.
UNDRAWABLE = ("thumbnail?id=Unruly-v0", "thumbnail?id=Dawdling-v0")
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    # The shell has no window around its pages, and loads one in half the time.
    chromium = find_program("chromium-headless-shell") or find_program("chromium")
    require(chromium, "Chromium")
    assert (STATIC / "index.html").is_file(), "the dashboard has not been built: run `make setup`"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory) -> Iterator[Server]:
    """It depends on the browser so that none is started where the tests are skipped."""
    with Server(
        tmp_path_factory.mktemp("dashboard"), "--import", FAULTY_ENVS, "--import", EXAMPLE_PARTS
    ) as started:
        yield started


@pytest.fixture(scope="package")
def completed(server) -> int:
    return server.wait_for(server.start_run(**SMALL, name="finished"), "completed")["id"]


@pytest.fixture
def visit(browser, server) -> Iterator[Callable[..., Page]]:
    """Opens an address in a browser of its own.

    The test fails if the page throws, asks another host for anything, or writes to the console,
    unless the message holds one of the `expected` texts.
    """
    contexts, complaints = [], []

    def open_page(address: str, *expected: str, width: int = 1440) -> Page:
        def listen(message: ConsoleMessage) -> None:
            if message.location["url"].endswith(UNDRAWABLE):
                return
            if not any(text in message.text for text in expected):
                complaints.append(f"{message.text} ({message.location['url']})")

        context = browser.new_context(viewport={"width": width, "height": 900})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", listen)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or complaints.append(sent.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    for status in ("queued", "running"):
        for run in server.items("/runs", status=status):
            server.api.post(f"/runs/{run['id']}/stop")
    assert complaints == []


@pytest.fixture
def as_owner(visit, server) -> Callable[..., Page]:
    """Opens a page of the dashboard, signed in by the token as the printed link does."""
    return lambda path, *expected, **size: visit(
        f"{server.url}{path}{'&' if '?' in path else '?'}token={server.token}", *expected, **size
    )
