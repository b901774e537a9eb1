"""Serving behind nginx, under a path."""

import re
from urllib.parse import urljoin

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from qscope.api.pages import STATIC
from tests.support.programs import require
from tests.support.streams import next_of


@pytest.fixture
def browser():
    with httpx.Client(follow_redirects=True, trust_env=False) as client:
        yield client


def links(page):
    return re.findall(r"""<(?:script|link)[^>]* (?:src|href)="(?!data:)([^"]+)""", page.text)


def watch(base, browser, run_id):
    """A run's stream, opened as a page would: with its cookie and its origin."""
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
    address, origin = f"ws{base.removeprefix('http')}api/runs/{run_id}/stream", base.partition("/user")[0]
    return connect(address, origin=origin, additional_headers=cookie, proxy=None, close_timeout=0.2)


def test_a_deep_link_finds_its_assets(server, base, browser):
    require((STATIC / "index.html").exists(), "the built dashboard")
    page = browser.get(f"{base}runs/1/log?token={server.token}")
    assert page.url == f"{base}runs/1/log"
    assert urljoin(str(page.url), re.search(r'<base href="([^"]+)"', page.text)[1]) == base
    assert links(page)
    for link in links(page):
        assert "html" not in browser.get(urljoin(base, link)).raise_for_status().headers["content-type"]
    assert browser.get(f"{base}assets/missing.js").status_code == 404


def test_the_api_its_docs_and_the_websocket(server, completed, base, browser):
    docs = browser.get(f"{base}api/docs?token={server.token}")
    for link in [*links(docs), "openapi.json"]:
        assert urljoin(str(docs.url), link).startswith(base)  # and so not a CDN
        browser.get(urljoin(str(docs.url), link)).raise_for_status()

    origin = base.partition("/user")[0]
    assert (
        browser.patch(f"{base}api/runs/{completed}", json={}, headers={"Origin": origin}).status_code == 200
    )
    with watch(base, browser, completed) as stream:
        assert next_of(stream, "frame")["q_values"]


def test_an_audience_viewer_watches_and_no_more_until_its_link_is_revoked(server, completed, base, browser):
    browser.get(f"{base}?token={server.post('/audience')['token']}")
    assert browser.get(f"{base}api/system").json()["read_only"]
    assert browser.get(f"{base}api/runs/{completed}").json()["provenance"] is None
    assert browser.get(f"{base}api/runs/{completed}/log").status_code == 403
    assert browser.delete(f"{base}api/runs/{completed}").status_code == 403

    with watch(base, browser, completed) as stream:
        assert next_of(stream, "status")["run"]["provenance"] is None
        assert next_of(stream, "frame")["q_values"]
        server.call("DELETE", "/audience")
        with pytest.raises(ConnectionClosed, match="4401"):
            next_of(stream, "no such type")
    assert browser.get(f"{base}api/runs").status_code == 401
