"""Runs share an inference worker, and no run's environment may harm another run through it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from qscope.service.runs.evaluator import MAX_CONCURRENT
from tests.support.server import Server
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, FAULTY_ENVS, SMALL

SHORT = SMALL | {"total_steps": 100, "checkpoint": {"every": 20}}
# Untrained, the agent walks into a wall for ever.
NEVER_SCORED = SHORT | {"env": "CliffWalking-v1", "max_episode_steps": 10**9, "evaluation": {"epsilon": 0}}


def serving(folder, stall_timeout):
    with Server(folder, "--import", FAULTY_ENVS, stall_timeout=stall_timeout) as started:
        yield started
        assert "Traceback" not in started.log


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its watchdog never frees a hung worker, so whatever waited behind one would wait for ever."""
    yield from serving(tmp_path_factory.mktemp("server"), stall_timeout=3600)


@pytest.fixture(scope="module")
def impatient_server(tmp_path_factory):
    yield from serving(tmp_path_factory.mktemp("server"), stall_timeout=15)


def unruly(fault, when, base=SHORT):
    return base | {"env": "Unruly-v0", "env_kwargs": {"fault": fault, "when": when}}


def statuses(server, run_id):
    return [evaluation["status"] for evaluation in server.items(f"/runs/{run_id}/evaluations")]


def log_of(server, run_id):
    return [
        (line["level"], line["text"]) for line in server.items(f"/runs/{run_id}/log") if not line["event"]
    ]


def check_healthy(server, run_id):
    server.wait_for(run_id, "completed")
    until(lambda: set(statuses(server, run_id)) == {"completed"}, "the healthy run's evaluations")
    assert log_of(server, run_id) == []


def test_what_an_evaluation_prints_goes_to_its_own_runs_log(server):
    loud, quiet = server.start_run(**unruly("print", "evaluated")), server.start_run(**SHORT)
    check_healthy(server, quiet)
    server.wait_for(loud, "completed")
    until(lambda: len(log_of(server, loud)) > 300, "the output")
    lines = log_of(server, loud)
    assert lines[:3] == [("info", "from Python"), ("warning", "a warning"), ("info", "from C")]
    assert lines[300] == ("warning", "Output past 300 lines a minute is left out.")
    assert "from " not in server.log


@pytest.mark.slow
def test_an_evaluation_that_kills_its_process_fails_only_its_own_run(server):
    bad = server.start_run(**unruly("exit", "evaluated", ENDLESS | {"evaluation": {"episodes": 1}}))
    healthy = server.start_run(**SHORT)
    assert "exited with code 7" in server.wait_for(bad, "failed")["error"]
    check_healthy(server, healthy)
    assert ("info", "my last words") in log_of(server, bad)
    until(lambda: server.trainer(bad) is None, "its trainer to end")
    until(lambda: server.last_checkpoint(bad)["step"] == server.get(f"/runs/{bad}")["step"], "its last save")


def test_nothing_waits_behind_an_evaluation_that_hangs(server):
    bad = server.start_run(**unruly("hang", "evaluated"))
    until(lambda: "running" in statuses(server, bad), "an evaluation")
    check_healthy(server, server.start_run(**SHORT))
    server.wait_for(bad, step=100)
    assert server.post(f"/runs/{bad}/stop")["status"] == "stopped"
    server.call("DELETE", f"/runs/{bad}")


def test_an_endless_episode_shares_time_and_can_be_paused_and_stopped(server):
    endless = server.start_run(**NEVER_SCORED)
    until(lambda: statuses(server, endless).count("running") == 2, "a periodic and the final evaluation")
    check_healthy(server, server.start_run(**SHORT))
    assert server.post(f"/runs/{endless}/pause")["status"] == "paused"
    assert "running" not in statuses(server, endless)
    run = server.post(f"/runs/{endless}/stop")
    assert (run["status"], run["step"], run["final_score"]) == ("stopped", 100, None)
    assert set(statuses(server, endless)) <= {"stopped", "failed"}


@pytest.mark.slow
def test_endless_episodes_cannot_take_every_place(server):
    endless = [server.start_run(**NEVER_SCORED) for _ in range(MAX_CONCURRENT)]
    until(
        lambda: all(statuses(server, each).count("running") == 2 for each in endless), "every place to fill"
    )
    check_healthy(server, server.start_run(**SHORT))
    for run_id in endless:
        server.post(f"/runs/{run_id}/stop")


@pytest.mark.slow
def test_an_evaluation_that_hangs_fails_its_run_and_the_rest_are_dropped(impatient_server):
    server = impatient_server
    bad, healthy = server.start_run(**unruly("hang", "evaluated")), server.start_run(**SHORT)
    assert "made no progress for 15 seconds" in server.wait_for(bad, "failed")["error"]
    assert sorted(statuses(server, bad)) == ["failed"] + ["stopped"] * 6
    check_healthy(server, healthy)


@pytest.mark.slow
def test_a_config_check_that_hangs_is_refused_and_holds_up_no_other(impatient_server):
    server = impatient_server
    with ThreadPoolExecutor(1) as thread:
        hanging = thread.submit(server.api.post, "/runs", json=unruly("hang", "made"))
        check_healthy(server, server.start_run(**SHORT))
        assert (hanging.result().status_code, "no progress" in hanging.result().text) == (422, True)


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "cause"), [("hang", "no progress"), ("exit", "code 7")])
def test_a_play_session_or_a_view_that_goes_wrong_fails_alone(impatient_server, fault, cause):
    server = impatient_server
    bad, healthy = server.start_run(**unruly(fault, "played")), server.start_run(**SHORT)
    server.wait_for(bad, "completed")
    check_healthy(server, healthy)
    with server.stream(healthy, facts=False) as watching, server.stream(bad) as broken:
        next_of(broken, "status", lambda status: cause in str(status))
        next_of(watching, "frame")
    assert cause in server.api.post(f"/runs/{bad}/game", json={"finish": True}).text
    assert server.get(f"/runs/{bad}")["status"] == "completed"
