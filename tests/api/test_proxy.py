"""The docs' own nginx block, serving under a path."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

import httpx
import pytest
from websockets.sync.client import connect

from qscope.api.pages import STATIC
from tests.support.programs import find_program, require
from tests.support.streams import next_of
from tests.support.waiting import free_port, until

DEPLOYMENT = Path(__file__).parents[2] / "docs" / "deployment.md"


@pytest.fixture
def base(server, tmp_path):
    require(nginx := find_program("nginx"), "nginx")
    [block] = re.findall(r"```nginx\n(.*?)```", DEPLOYMENT.read_text(encoding="utf-8"), re.DOTALL)
    port = free_port()
    folders = " ".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    site = f"listen 127.0.0.1:{port}; {block.replace('127.0.0.1:8000', f'127.0.0.1:{server.port}')}"
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log off; {folders} server {{ {site} }} }}"
    )
    address = f"http://127.0.0.1:{port}/user/a/proxy/8000/"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"{address}api/health", trust_env=False).is_success

    with subprocess.Popen([nginx, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as process:
        try:
            until(answers, "nginx")
            yield address
        finally:
            process.terminate()


@pytest.fixture
def browser():
    with httpx.Client(follow_redirects=True, trust_env=False) as client:
        yield client


def links(page):
    return re.findall(r"""<(?:script|link)[^>]* (?:src|href)="(?!data:)([^"]+)""", page.text)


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
    cookie = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
    address = f"ws{base.removeprefix('http')}api/runs/{completed}/stream"
    with connect(address, origin=origin, additional_headers=cookie, proxy=None, close_timeout=0.2) as stream:
        assert next_of(stream, "frame")["q_values"]
