"""However many connections others hold, the owner gets in."""

import asyncio
import socket
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
from sqlalchemy.orm import Session
from websockets.exceptions import ConnectionClosed

from qscope.api.app import create_app, create_audience_app
from qscope.api.connections import Connections, make_room_for_requests
from qscope.protocol.rest.resources import Page
from qscope.store.engine.database import Database
from qscope.store.models import RunRow
from qscope.store.records import episodes
from tests.support.records import start_run
from tests.support.server import Server
from tests.support.streams import next_of

resource = pytest.importorskip("resource")
SLOW_SIGN_IN = b"POST /api/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"


class LimitedServer(Server):
    """With a soft and a hard limit on open files."""

    def __init__(self, folder, soft, hard):
        super().__init__(folder)
        self._limits = soft, hard

    def prepare_process(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, self._limits)


def stranger(server, says):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(says)
    return connection


def is_dropped(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


def add_finished_run(server):
    """Straight into the database, since these tests need something to watch but no training."""
    with (
        closing(Database(server.data_dir / "qscope.db")) as database,
        Session(database.backend.writer) as session,
    ):
        run_id = start_run(session)
        session.get(RunRow, run_id).status = "completed"
        session.commit()
    return run_id


@pytest.mark.parametrize(
    ("hard", "viewers", "strangers"), [(4096, 256, 1100), pytest.param(256, 64, 300, marks=pytest.mark.slow)]
)
def test_the_limits_hold_under_an_open_file_limit_of_256(tmp_path, hard, viewers, strangers):
    make_room_for_requests()  # for this process's end of each connection
    server = LimitedServer(tmp_path, 256, hard)
    run_id = add_finished_run(server)
    with server, ExitStack() as opened:
        audience = server.post("/audience")["token"]
        for token, count in ((audience, viewers * 3 // 4), (server.token, viewers // 4)):
            for _ in range(count):
                next_of(viewer := opened.enter_context(server.stream(run_id, token, view="none")), "status")
            with (
                server.stream(run_id, token, view="none") as extra,
                pytest.raises(ConnectionClosed, match="4429"),
            ):
                next_of(extra, "status")

        openings = [b"", b"GET /api/runs HTTP/1.1\r\nHost: local", SLOW_SIGN_IN]
        idle = [opened.enter_context(stranger(server, openings[each % 3])) for each in range(strangers)]
        with httpx.Client(
            base_url=server.api.base_url, headers=server.api.headers, timeout=120, trust_env=False
        ) as owner:
            assert [owner.get(path).status_code for path in ("/health", "/runs")] == [200, 200]
        if hard == 256:  # the newest three made way for nobody, so only their own slowness ends them
            assert all(map(is_dropped, idle[-3:]))
        assert is_dropped(idle[0])

        server.call("PATCH", f"/runs/{run_id}", {"name": "still watched"})
        next_of(viewer, "status", lambda status: status["run"]["name"] == "still watched")
        assert "Traceback" not in server.log
        assert ("64 viewers" in server.log) == (hard == 256)


def test_listening_outlasts_an_aborted_connection_and_only_the_idle_are_closed(monkeypatch):
    """Windows reports an aborted connection as an error of the listening socket."""
    connections, failures, accepted = Connections(10), [OSError(64, "network name gone")], asyncio.Queue()

    def make_protocol(app_state):
        accepted.put_nowait(app_state["connection"])
        return asyncio.Protocol()

    async def serve(listener):
        loop = asyncio.get_running_loop()
        accept = loop.sock_accept

        async def accept_as_on_windows(listener):
            if failures:
                raise failures.pop()
            return await accept(listener)

        monkeypatch.setattr(loop, "sock_accept", accept_as_on_windows)
        async with asyncio.TaskGroup() as tasks:
            accepting = tasks.create_task(connections.accept(listener, make_protocol))
            (_, viewer), (idle, idler) = [
                await asyncio.open_connection(*listener.getsockname()) for _ in range(2)
            ]
            with connections.answering(watched := await accepted.get(), "audience"):
                closing_idle = tasks.create_task(connections.close_idle())
                assert await idle.read() == b""
                assert not watched.transport.is_closing()
            for each in (viewer, idler, watched.transport):
                each.close()
            accepting.cancel()
            closing_idle.cancel()

    monkeypatch.setattr("qscope.api.connections.IDLE_SECONDS", 0.01)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        asyncio.run(serve(listener))


def test_the_owner_is_answered_while_the_audiences_long_reads_wait(tmp_path, monkeypatch):
    """Each of the audience's reads lasts until the owner has had an answer."""
    began, owner_answered = threading.Event(), threading.Event()

    def list_slowly(_session, _run_id, _part, sort, _order):
        if sort == "return":
            began.set()
            assert owner_answered.wait(60), "the owner was kept waiting"
        return Page(items=[], total=0)

    def client_of(app, database):
        app.state.service = SimpleNamespace(database=database)
        return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost/api")

    async def statuses(database):
        owner, guest = client_of(create_app(), database), client_of(create_audience_app(), database)
        crowd = asyncio.gather(*(guest.get("/runs/1/episodes?sort=return") for _ in range(24)))
        await asyncio.to_thread(began.wait)
        answer = await owner.get("/runs/1/episodes")
        owner_answered.set()
        return {each.status_code for each in (answer, *await crowd)}

    monkeypatch.setattr(episodes, "list_episodes", list_slowly)
    with closing(Database(tmp_path / "qscope.db")) as database:
        assert asyncio.run(statuses(database)) == {200}
