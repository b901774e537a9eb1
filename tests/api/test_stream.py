import json
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.streams import Follower, next_of, receive
from tests.support.waiting import until


def close_code(stream):
    with pytest.raises(ConnectionClosed) as closed:
        next_of(stream, "no such type")
    return closed.value.rcvd.code


def pace(stream, speed):
    stream.send(json.dumps({"type": "pace", "speed": speed}))
    return next_of(stream, "status", lambda status: status["speed"] == speed)


def test_a_finished_run_plays_its_best_checkpoint_or_the_one_asked_for(server, completed):
    checkpoints = server.items(f"/runs/{completed}/checkpoints")
    best = next(checkpoint for checkpoint in checkpoints if checkpoint["best"])
    for query, expected in [({}, best), ({"checkpoint": checkpoints[1]["id"]}, checkpoints[1])]:
        with server.stream(completed, **query) as stream:
            assert receive(stream)["status"] == "completed"
            frames = [next_of(stream, "frame") for _ in range(5)]
        assert {frame["step"] for frame in frames} == {expected["step"]}
        assert len({tuple(frame["q_values"]) for frame in frames}) > 1
        assert all(frame["picture"].startswith((b"\x89PNG", b"\xff\xd8")) for frame in frames)


def test_history_starts_after_the_step_asked_for(server, completed):
    follower = Follower()
    with server.stream(completed, view="none", after=1000) as stream:
        follower.follow(stream, lambda: follower.has_seen("completed"))
    assert follower.episodes == [
        item for item in server.items(f"/runs/{completed}/episodes") if item["step"] > 1000
    ]
    assert follower.steps_of["loss"] == list(range(1050, 2001, 50))


def test_a_viewer_who_takes_the_controls_leaves_the_others_playing(server, completed):
    with server.stream(completed) as other, server.stream(completed) as stream:
        for viewer in (other, stream):
            next_of(viewer, "frame")
        pace(stream, 0)
        next_of(stream, "frame", lambda frame: frame["episode_step"] == 0)
        for _ in range(30):
            next_of(other, "frame")
        stream.send('{"type": "step"}')
        next_of(stream, "frame", lambda frame: frame["episode_step"] == 1)
        for _ in range(5):
            next_of(other, "frame")
        stream.send('{"type": "step"}')
        assert next_of(stream, "frame")["episode_step"] == 2


def test_close_codes(server, completed):
    for run_id, query in [(10**30, {}), (completed, {"checkpoint": 10**6})]:
        with server.stream(run_id, **query) as stream:
            assert close_code(stream) == 4404
    with server.stream(completed) as stream:
        stream.send("nonsense")
        assert close_code(stream) == 1008
    with ExitStack() as stack:
        streams = [stack.enter_context(server.stream(completed, view="none")) for _ in range(9)]
        assert close_code(streams[-1]) == 4429  # this server's limit is 8


def test_watching_training(server, training):
    def step():
        return server.get(f"/runs/{training}")["step"]

    with server.stream(training, facts=False) as stream:
        first = next_of(stream, "frame", lambda frame: frame["step"] > 0)
        next_of(stream, "frame", lambda frame: frame["step"] > first["step"])  # newer weights are swapped in

    with server.stream(training, view="train", facts=False) as stream:
        assert pace(stream, 0)["status"] == "running"
        steps = [0, -1]
        while steps[-1] != steps[-2] + 1:  # frames from before it was held may still be on their way
            stream.send('{"type": "step"}')
            steps.append(next_of(stream, "frame")["step"])
    until(lambda: step() > steps[-1] + 1000, "the trainer to be released")

    follower = Follower()
    for _ in range(3):
        with server.stream(training, view="none", after=follower.step) as stream:
            goal = step() + 2000
            follower.follow(stream, lambda goal=goal: follower.step >= goal)
    with server.stream(training, view="none", after=follower.step) as stream:
        server.post(f"/runs/{training}/pause")
        follower.follow(stream, lambda: follower.has_seen("paused"))
        follower.check_against(server, training)
        server.call("DELETE", f"/runs/{training}")
        assert close_code(stream) == 4404
