"""`qscope serve` as a command."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import psutil
import pytest

from qscope.service.settings import Settings
from qscope.store import audience
from qscope.store.engine.database import Database
from tests.support.lessons import add_lesson
from tests.support.server import Server
from tests.support.streams import Follower
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL


def modules_after(code):
    script = f"{code}; import sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_command_and_the_server_import_only_what_they_need():
    assert not modules_after("import qscope.cli") & {"fastapi", "sqlalchemy", "pydantic", "torch"}
    assert not modules_after("import qscope.api.server") & {"torch", "gymnasium", "scipy"}


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text(encoding="utf-8")
    for name, field in Settings.model_fields.items():
        assert f"`{field.validation_alias or f'QSCOPE_{name.upper()}'}`" in manual


def refusal(server):
    assert server.launch().wait() == 1
    assert "Traceback" not in server.log
    return server.log


@pytest.mark.slow
def test_what_stops_it_from_starting_is_said_plainly(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "choose another --host or --port" in refusal(Server(tmp_path, port=taken.getsockname()[1]))
    assert "memory" in refusal(Server(tmp_path, memory="plenty"))
    assert "cannot use" in refusal(Server(tmp_path, data_dir=tmp_path / "server.log"))


def test_the_demo_starts_once_and_the_token_lasts(tmp_path):
    with Server(tmp_path, "--demo", token=None) as server:
        token = server.token
        assert (server.data_dir / "token").read_text() == token
        assert os.name == "nt" or (server.data_dir / "token").stat().st_mode & 0o777 == 0o600
        [run] = until(lambda: server.items("/runs"), "the demo")
        assert (run["config"]["env"], run["config"]["preset"]) == ("CartPole-v1", "quick")
        server.wait_for(run["id"], step=1)
        paused, link = server.post(f"/runs/{run['id']}/pause"), server.post("/audience")
        assert "another qscope server" in refusal(Server(tmp_path / "second", data_dir=server.data_dir))

        server.stop()
        server.start()
        server.post("/config/preview", SMALL)  # a demo would have been checked ahead of this
        assert server.token == token
        assert [(each["status"], each["step"]) for each in server.items("/runs")] == [
            ("paused", paused["step"])
        ]
        assert server.get("/audience") == link


@pytest.mark.skipif(os.name != "posix", reason="needs a ? in a name")
def test_a_database_that_the_first_release_misplaced_is_found(tmp_path):
    data_dir = tmp_path / "why?"
    data_dir.mkdir()
    (data_dir / "server.json").write_text("{}")
    with closing(Database(f"sqlite:///{data_dir}/qscope.db")) as misplaced:
        asyncio.run(misplaced.write(audience.set_token, "kept"))
    with Server(tmp_path, data_dir=data_dir) as server:
        assert server.get("/audience") == {"token": "kept"}
        assert f"copied into the data dir from {tmp_path / 'why'}" in server.log


def test_scripts_have_their_type_whatever_the_system_says():
    """On Windows, `mimetypes` is filled from the registry."""
    script = """
import mimetypes
mimetypes.add_type("text/plain", ".js")
import qscope.api.pages
print(mimetypes.guess_type("index.js")[0])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "text/javascript"


@pytest.mark.slow
def test_a_failed_import_is_explained_and_two_servers_keep_their_own_cookies(tmp_path):
    (tmp_path / "broken.py").write_text("import no_such_module")
    with (
        Server(tmp_path / "a", "--import", str(tmp_path / "broken.py")) as broken,
        Server(tmp_path / "b", token="another") as other,
        httpx.Client(trust_env=False) as browser,
    ):
        for server in (broken, other):
            browser.get(server.link)
        assert [browser.get(f"{server.url}/api/runs").status_code for server in (broken, other)] == [200, 200]
        response = broken.api.post("/runs", json=SMALL)
        assert (response.status_code, "no_such_module" in response.json()["detail"]) == (503, True)
        assert "no_such_module" in broken.log


@pytest.mark.slow
def test_the_queue_keeps_its_order_across_a_restart_and_obeys_run_next(tmp_path):
    with Server(tmp_path, cores=1) as server:
        blocker = server.start_run(**ENDLESS)
        add_lesson(server, "own")
        for run in server.post("/lessons/own/experiments", {"seeds": 1})["runs"]:
            server.wait_for(run["id"], "completed")  # a lesson does not wait for the blocker
        asked = {"name": "queue", "base": SMALL, "variants": {"only": {}}, "seeds": [0, 1]}
        first, second = server.post("/experiments", asked)["runs"]
        assert [(run["queue_position"], run["waiting_for"]) for run in (first, second)] == [
            (1, "a free core"),
            (2, "its turn"),
        ]
        assert server.post(f"/runs/{second['id']}/run-next")["queue_position"] == 1
        server.stop()
        server.start()
        server.wait_for(second["id"], "completed")
        assert server.get(f"/runs/{first['id']}")["waiting_for"] == "a free core"
        server.post(f"/runs/{blocker}/pause")
        server.wait_for(first["id"], "completed")


@pytest.mark.slow
def test_a_stalled_viewer_costs_no_memory_and_holds_nobody_up(database_url, tmp_path):
    """Beside it, four runs train, one of them with a large replay that is saved over and over."""
    large = {"env": "ALE/Pong-v5", "threads": 1, "total_steps": 10**6, "checkpoint": {"recovery_seconds": 2}}
    with Server(tmp_path, database_url=database_url) as server:
        run_ids = [server.start_run(**config) for config in (ENDLESS, ENDLESS, ENDLESS, large)]
        server.wait_for(run_ids[-1], step=5000, timeout=250)
        process = psutil.Process(server.process.pid)
        with server.stream(run_ids[0], after=0), server.stream(run_ids[0], after=0) as reading:
            before, follower = process.memory_info().rss, Follower()
            follower.follow(reading, lambda: follower.step >= 300_000)
            assert process.memory_info().rss - before < 64 * 2**20
            server.post(f"/runs/{run_ids[0]}/pause")
            follower.follow(reading, lambda: follower.has_seen("paused"))
        assert follower.episodes == server.items(f"/runs/{run_ids[0]}/episodes")
        assert all(server.events(run_id) == ["created", "started"] for run_id in run_ids[1:])
