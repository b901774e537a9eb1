import re

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from qscope.api.app import create_app
from qscope.api.guard import Hosts
from qscope.client import Client, ClientError
from tests.support.streams import next_of

OPEN = {("GET", "/api/health"), ("POST", "/api/session")}


def every_route():
    """From the application itself, so a new route is covered the day it is written."""
    for route in iter_route_contexts(create_app().routes):
        path = re.sub(r"{\w+}", "1", route.path)
        if "WebSocket" in type(route.original_route).__name__:
            yield "WEBSOCKET", path
        else:
            yield from (
                ((method, path) for method in route.methods) if route.methods else [("GET", f"{path}/x")]
            )


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


@pytest.fixture
def audience(server):
    yield server.post("/audience")["token"]
    server.call("DELETE", "/audience")


def refusal_of_websocket(server, path, **options):
    with pytest.raises(InvalidStatus) as refused:
        connect(f"ws://127.0.0.1:{server.port}{path}", proxy=None, **options)
    return refused.value.response.status_code


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}])
def test_every_route_refuses_a_missing_or_wrong_token(server, stranger, headers):
    routes = set(every_route())
    assert {("WEBSOCKET", "/api/runs/1/stream"), ("GET", "/api/openapi.json"), *OPEN} < routes
    for method, path in routes - OPEN:
        if method == "WEBSOCKET":
            assert refusal_of_websocket(server, path, additional_headers=headers) == 401
        else:
            assert stranger.request(method, path, headers=headers).status_code == 401, (method, path)
    assert stranger.get("/api/health").status_code == 200


def test_the_audience_is_refused_every_route_that_watching_does_not_need(
    server, completed, stranger, audience
):
    stranger.headers["Authorization"] = f"Bearer {audience}"
    private = re.compile(
        r"/api/audience|/api/parts|/api/ingest/.*|.*/(export.*|log|schedules|tuning|weights)|/api/lessons/1"
    )
    for method, path in set(every_route()) - OPEN:
        if method != "WEBSOCKET":
            may = method in ("GET", "HEAD") and not private.fullmatch(path)
            assert (stranger.request(method, path).status_code not in (401, 403)) == may, (method, path)
    assert stranger.get("/api/system").json()["read_only"]


def test_the_audience_watches_without_steering_until_its_link_is_revoked(
    server, training, stranger, audience
):
    stranger.get(f"/?token={audience}")
    assert stranger.get("/api/runs").status_code == 200
    with server.stream(training, audience, view="train") as stream:
        stream.send('{"type": "pace", "speed": 0}')
        first = next_of(stream, "frame")
        assert (
            next_of(stream, "status", lambda status: status["step"] > first["step"] + 2000)["speed"] is None
        )
        server.call("DELETE", "/audience")
        with pytest.raises(ConnectionClosed, match="4401"):
            next_of(stream, "no such type")
    assert stranger.get("/api/runs").status_code == 401


def test_the_printed_link_signs_a_browser_in(server, stranger, audience):
    refused = stranger.get("/?token=wrong").headers
    assert ("set-cookie" in refused, refused["location"]) == (False, "./?link=refused")
    response = stranger.get(f"/runs/7?tab=log&token={server.token}")
    assert (response.status_code, response.headers["location"]) == (303, "./7?tab=log")
    cookie = response.headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, server.token in cookie) == (True, True, False)
    stranger.get(f"/?token={audience}")
    assert not stranger.get("/api/system").json()["read_only"]
    assert server.log.count(server.token) == 1  # the printed link itself
    assert audience not in server.log


def test_the_sign_in_form(server, stranger):
    assert stranger.post("/api/session", json={"token": "wrong é"}).status_code == 401
    for pasted in (server.token, f" {server.link}\n"):
        assert stranger.post("/api/session", json={"token": pasted}).status_code == 204
    assert stranger.get("/api/runs").status_code == 200


def test_the_client_takes_a_whole_link_and_says_when_it_is_revoked(server, completed, audience):
    link = f"{server.url}/runs/{completed}?token={audience}"
    with Client(link) as by_address, Client(server.url, token=link) as by_token:
        runs = [client.run(completed) for client in (by_address, by_token)]
        server.call("DELETE", "/audience")
        for ask in (runs[0].refresh, lambda: next(runs[1].stream())):
            with pytest.raises(ClientError, match="its link has been revoked"):
                ask()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(server, completed, headers):
    assert server.api.get("/runs", headers=headers).status_code == 403
    assert server.api.delete(f"/runs/{completed}", headers=headers).status_code == 403
    if "Origin" in headers:
        path = f"/api/runs/{completed}/stream?token={server.token}"
        assert refusal_of_websocket(server, path, origin=headers["Origin"]) == 403


def test_which_hosts_are_known():
    local, public = Hosts("127.0.0.1", []), Hosts("0.0.0.0", ["Lab.example:8443"])
    assert all(map(local.knows, ["localhost:8000", "127.0.0.1", "[::1]:8000"]))
    assert not any(map(local.knows, ["", "192.0.2.7:8000", "[::1", "lab.example"]))
    assert all(map(public.knows, ["192.0.2.7:8000", "lab.example", "localhost"]))
    assert not public.knows("rebound.example")
    assert public.trusts("https://lab.example:8443", host="127.0.0.1:8000")
    assert not public.trusts("https://lab.example:9999", host="127.0.0.1:8000")


def test_a_large_body_is_refused_whether_or_not_it_says_its_size(server):
    body = b'{"name": "' + b"x" * 2**21 + b'"}'
    for content in (body, iter([body])):
        response = server.api.post("/runs", content=content, headers={"Content-Type": "application/json"})
        assert (response.status_code, "1 MiB" in response.json()["detail"]) == (413, True)
