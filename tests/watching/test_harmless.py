import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch

import qscope
from qscope.client import Client
from qscope.protocol.workers.events import Episode, MetricPoint
from qscope.watching import outbox
from tests.support.server import Server
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.watching.loops import Ladder, Touchy, learn, mlp, play

SCRIPT = """
import os, gymnasium as gym, qscope
from tests.watching.loops import mlp, play
run = qscope.watch(gym.make("CartPole-v1"), mlp())
play(run.env, 300)
"""


def seeded(make_env):
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    env = make_env()
    env.action_space.seed(0)
    env.unwrapped.np_random = np.random.default_rng(0)
    return env, Touchy()


@pytest.mark.parametrize("make_env", [Ladder, lambda: gym.make("CartPole-v1")])
def test_the_weights_are_the_same_bit_for_bit_under_a_viewer(server, watch, make_env):
    unwatched = learn(*seeded(make_env), 300)
    env, network = seeded(make_env)
    with watch(env, network) as run, server.stream(run.id, view="train") as stream:
        until(lambda: run._watcher.tracker.streamer._latest.frames)
        watched = learn(run.env, network, 300)
        assert None not in next_of(stream, "frame")["q_values"]
    assert watched == unwatched


def test_a_viewer_holds_and_steps_the_loop_until_they_leave(server, watch):
    with watch(gym.make("CartPole-v1"), mlp()) as run, ThreadPoolExecutor() as pool:
        with server.stream(run.id, view="train", speed=0, extras="saliency") as stream:
            until(lambda: run._watcher.tracker.streamer._latest.extras)
            loop = pool.submit(play, run.env, 100)
            for step in range(3):
                stream.send('{"type": "step"}')
                frame = next_of(stream, "frame")
                assert (frame["step"], frame["action"]) == (step, step % 2)
                assert frame["extras"]["saliency"] and frame["td_error"]
            assert server.wait_for(run.id, step=3)["activity"] == "held"
        loop.result()


def test_deleting_the_run_leaves_the_loop_going(watch):
    run = watch(Ladder(), mlp())
    run.delete()
    until(lambda: play(run.env, 5) and not run._watcher.tracker.is_on)
    run.log(loss=1)
    assert len(play(run.env, 10)) == 2


def test_a_second_ctrl_c_while_the_last_weights_are_saved_still_ends_the_run(server, watch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), watch(Ladder(), network := mlp()) as run:
        play(run.env, 20)
        network.register_forward_pre_hook(interrupt)
        interrupt()
    assert server.wait_for(run.id, "stopped", timeout=30)["step"] == 20


def test_what_waits_for_a_lost_server_is_bounded_and_then_sent_in_order(monkeypatch):
    monkeypatch.setattr(outbox, "MOST_RECORDS", 6000)
    waiting = outbox.Outbox()
    for waiting.step in range(1, 10_001):
        waiting.add_points([MetricPoint("loss", waiting.step, 0, 0, 0, 1)])
        waiting.add_episode(Episode(waiting.step, 0, 1, 0, b"", 0))
    batches = [waiting.take(with_records=True) for _ in range(3)]
    assert "8,000 records were dropped" in batches[0]["log"][0].text
    assert [each.step for batch in batches for each in batch["progress"].episodes] == [*range(4001, 10_001)]
    assert [batch["progress"].step for batch in batches] == [6500, 9000, 10_000]


def run_script(ending, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SDL_")}
    environment |= {f"QSCOPE_{name.upper()}": str(value) for name, value in variables.items()}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT + ending], env=environment, capture_output=True, text=True
    )
    return int(done.stdout.partition("/runs/")[2].partition("?")[0])


def test_a_script_that_crashes_is_marked_so_with_all_that_it_did(server):
    run = server.get(f"/runs/{run_script('[][0]', url=server.url, token=server.token)}")
    assert (run["status"], run["step"]) == ("failed", 300)
    assert run["error"] == "The script raised IndexError: list index out of range"


@pytest.mark.slow
def test_a_script_that_is_killed_is_marked_so(server):
    """It has drawn for a viewer, after which pygame would have swallowed the signal."""
    ending = """
for message in run.stream("train"):
    if message.type == "frame" and run.refresh().info.step >= 300:
        os.kill(os.getpid(), 15)
        break
    play(run.env, 10)
"""
    run = server.wait_for(run_script(ending, url=server.url, token=server.token), "failed")
    assert (run["step"] >= 300, "stopped reporting" in run["error"]) == (True, True)


@pytest.mark.slow
def test_with_no_server_a_script_brings_its_own(tmp_path):
    run_id = run_script("", data_dir=tmp_path)
    with Client(data_dir=tmp_path, own_server="training") as client:
        assert client.run(run_id).wait().info.final_score > 0


@pytest.mark.slow
def test_a_frozen_or_restarted_server_loses_nothing_and_holds_nothing_up(tmp_path):
    with Server(tmp_path, heartbeat_timeout=5) as server:
        run = qscope.watch(gym.make("CartPole-v1"), mlp(), url=server.url, token=server.token)
        with server.stream(run.id, view="train", speed=0):
            until(lambda: run._watcher.tracker.streamer._latest.speed == 0)
            server.process.send_signal(signal.SIGSTOP)
            scores = play(run.env, 20_000, lambda step: 0)  # held, until the server's silence lets it go
            server.kill()
        scores += play(run.env, 20_000, lambda step: 0)
        server.start()
        run.finish()
        assert run.wait().info.step == 40_000
        assert len(run.episodes()["return"]) - len(scores) in (0, 1)  # the second `play` may cut one short
        assert "failed" not in server.events(run.id)

        held = qscope.watch(Ladder(), url=server.url, token=server.token)
        with server.stream(held.id, view="train"):
            until(lambda: held._watcher.tracker.streamer._latest.frames)
        assert (server.stop(), "Traceback" in server.log) == (0, False)
        held._watcher.tracker.end(None)
        held._watcher.sender.is_done.set()  # or the tests' exit would wait for that server
