"""Whatever interrupts a run, it ends equal to its unbroken twin."""

import random
import signal
import sqlite3
from contextlib import ExitStack, closing, contextmanager

import psutil
import pytest

from scripts import chaos
from tests.support.server import Server
from tests.support.streams import Follower, next_of
from tests.support.waiting import is_gone, until
from tests.support.workloads import ENDLESS, FAULTY_ENVS, SMALL, faulty


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with Server(
        folder, "--import", FAULTY_ENVS, heartbeat_timeout=7, stall_timeout=9, max_crashes=3
    ) as started:
        yield started
        assert "Traceback" not in started.log


def dawdling(gate):
    return SMALL | {
        "env": "Dawdling-v0",
        "env_kwargs": {"gate": str(gate)},
        "total_steps": 10_000,
        "learning_starts": 20,
        "checkpoint": {"every": 2500, "recovery_seconds": 0.3},
    }


@pytest.fixture(scope="module")
def twin(server):
    return chaos.outcome(server, server.start_run(**dawdling(server.data_dir / "no gate")))


def full_checkpoints(server, run_id):
    return [checkpoint for checkpoint in server.items(f"/runs/{run_id}/checkpoints") if checkpoint["full"]]


@contextmanager
def saved_twice(server):
    """A run that has two full checkpoints, and crawls until the block ends."""
    gate = server.data_dir / "gate"
    gate.touch()
    try:
        run_id = server.start_run(**dawdling(gate))
        until(lambda: len(full_checkpoints(server, run_id)) >= 2, "two full checkpoints")
        yield run_id
    finally:
        gate.unlink()


def damage(server, checkpoint):
    with closing(sqlite3.connect(server.data_dir / "qscope.db")) as database, database:
        own_state = "SELECT digest FROM parts WHERE checkpoint_id = ? AND file = '<state>'"
        database.execute(
            f"UPDATE blobs SET data = zeroblob(size) WHERE digest IN ({own_state})", [checkpoint["id"]]
        )


def test_a_killed_and_then_a_frozen_worker(server, twin):
    follower = Follower()
    with ExitStack() as watching:
        with saved_twice(server) as run_id:
            stream = watching.enter_context(server.stream(run_id, view="none", after=0))
            for strike in (psutil.Process.kill, psutil.Process.suspend):
                trainer = until(lambda: server.trainer(run_id), "a trainer")
                server.wait_for(run_id, step=full_checkpoints(server, run_id)[-1]["step"] + 1)
                strike(trainer)
                until(lambda trainer=trainer: is_gone(trainer), "the trainer to be noticed")
        follower.follow(stream, lambda: follower.has_seen("completed"))
    killed, frozen = (entry["text"] for entry in server.timeline(run_id) if entry["event"] == "crashed")
    assert ("SIGKILL" in killed, "did not respond" in frozen) == (True, True)
    assert len(follower.rewinds) == server.events(run_id).count("rewound")
    follower.check_against(server, run_id)
    assert chaos.outcome(server, run_id) == twin


def test_ctrl_c_saves_and_then_a_killed_server_leaves_no_worker(server, twin):
    with saved_twice(server) as run_id:
        workers = server.workers()
        assert server.stop() == 0
        assert all(map(is_gone, workers))
        server.start()
        until(lambda: "resumed" in server.events(run_id), "the run to resume")
        assert server.events(run_id) == ["created", "started", "saved", "resumed"]
        chaos.kill_server(server, run_id, random.Random())
    assert chaos.outcome(server, run_id) == twin
    assert "interrupted" in server.events(run_id)


def test_runs_save_when_every_process_is_told_to_stop(server, twin):
    """As systemd does it."""
    with saved_twice(server) as run_id:
        for process in (*server.children(), server.process):
            for number in (signal.SIGHUP, signal.SIGTERM):
                process.send_signal(number)
        assert server.process.wait(120) == 0
        server.start()
    assert chaos.outcome(server, run_id) == twin
    assert server.events(run_id) == ["created", "started", "saved", "resumed", "completed"]


def test_a_damaged_checkpoint_falls_back_to_the_one_before(server, twin):
    with saved_twice(server) as run_id:
        server.post(f"/runs/{run_id}/stop")
    earlier, newest = full_checkpoints(server, run_id)
    damage(server, newest)
    server.post(f"/runs/{run_id}/resume")
    assert chaos.outcome(server, run_id) == twin
    texts = {entry["event"]: entry["text"] for entry in server.timeline(run_id)}
    assert f"step {newest['step']:,}" in texts["damaged"]
    assert f"checkpoint at step {earlier['step']:,}" in texts["rewound"]


def test_with_no_sound_full_checkpoint_the_weights_can_be_forked(server):
    run_id = server.wait_for(server.start_run(**SMALL), "completed")["id"]
    last = server.last_checkpoint(run_id)
    damage(server, last)
    server.post(f"/runs/{run_id}/extend", {"total_steps": 3000})
    run = server.wait_for(run_id, "failed")
    assert ("damaged" in run["error"], "Fork" in run["error"], run["step"]) == (True, True, 2000)
    fork = server.post(f"/checkpoints/{last['id']}/fork", {}, replay=False)
    assert server.wait_for(fork["id"], "completed")["step"] == 3000


@pytest.mark.slow
def test_a_run_that_keeps_crashing_fails_and_one_that_hangs_once_recovers(server, tmp_path):
    crashing = server.start_run(**faulty("exit"))
    hanging = server.start_run(**faulty("hang", once=str(tmp_path / "struck")))
    assert "crashed 3 times" in (error := server.wait_for(crashing, "failed")["error"])
    assert "exited with code 7" in error
    server.wait_for(hanging, "completed")
    assert any("made no progress" in entry["text"] for entry in server.timeline(hanging))


def test_a_sleeping_machine_is_not_a_hang_and_dead_inference_workers_come_back(server):
    run_id = server.wait_for(server.start_run(**ENDLESS), step=1)["id"]
    trainer = server.trainer(run_id)
    with server.stream(run_id, facts=False) as stream:
        next_of(stream, "frame")
        everything = [psutil.Process(server.process.pid), *server.workers()]
        for process in everything:
            process.suspend()
        assert not psutil.wait_procs(everything, timeout=8)[0]  # for longer than the heartbeat's timeout
        for process in everything:
            process.resume()

        for worker in server.workers():
            if worker != trainer:
                worker.kill()
        assert server.post("/config/preview", SMALL)["actions"]
        step = server.get(f"/runs/{run_id}")["step"]
        next_of(stream, "frame", lambda frame: frame["step"] > step)
    assert server.events(run_id) == ["created", "started"]
    server.call("DELETE", f"/runs/{run_id}")
    until(lambda: is_gone(trainer), "the deleted run's trainer to end")


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's limit on file size")
def test_writes_that_fail_pause_the_run_until_they_work(server, twin):
    process = psutil.Process(server.process.pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    with saved_twice(server) as run_id:
        process.rlimit(psutil.RLIMIT_FSIZE, (1, before[1]))
        try:
            assert "disk" in server.wait_for(run_id, "paused")["error"]
            assert server.api.patch(f"/runs/{run_id}", json={"name": "x"}).status_code == 503
        finally:
            process.rlimit(psutil.RLIMIT_FSIZE, before)
    assert chaos.outcome(server, run_id) == twin
    assert server.events(run_id) == ["created", "started", "outage", "completed"]


@pytest.mark.slow
def test_a_lost_database_pauses_the_run_until_it_is_back(postgres, twin, tmp_path):
    server, follower = (
        Server(tmp_path, "--import", FAULTY_ENVS, database_url=postgres.new_database()),
        Follower(),
    )
    with server, ExitStack() as watching:
        with saved_twice(server) as run_id:
            stream = watching.enter_context(server.stream(run_id, view="none", after=0))
            follower.follow(stream, lambda: follower.step)
            postgres.crash()
            try:
                follower.follow(stream, lambda: follower.status["status"] == "paused")
                assert "database" in follower.status["run"]["error"]
                assert server.api.get("/runs").status_code == 503
            finally:
                postgres.start()
        follower.follow(stream, lambda: follower.has_seen("completed"))
        follower.check_against(server, run_id)
        assert chaos.outcome(server, run_id) == twin
        assert server.events(run_id) == ["created", "started", "outage", "completed"]


@pytest.mark.slow
@pytest.mark.parametrize("workload", ["mlp-prioritized", "atari-uniform"])
def test_a_short_chaos(postgres, tmp_path, workload):
    workloads = {workload: chaos.WORKLOADS[workload]}
    with chaos.chaos_server(tmp_path, postgres.new_database()) as server:
        assert chaos.torment(server, workloads, kills=2, rng=random.Random(0)) == []
