"""Time travel, episodes and taking the controls, through a server."""

import json

import pytest

from tests.api.test_stream import close_code
from tests.support.streams import next_of
from tests.support.workloads import SMALL


def send(stream, kind, **fields):
    stream.send(json.dumps({"type": kind, **fields}))


def frame_after(stream, kind, **fields):
    """On a game that is held still, each request brings exactly one frame."""
    send(stream, kind, **fields)
    return next_of(stream, "frame")


def test_every_checkpoint_plays_from_the_same_start(server, cartpole):
    checkpoints, starts = server.items(f"/runs/{cartpole}/checkpoints"), []
    for checkpoint in checkpoints[::2]:
        with server.stream(
            cartpole, checkpoint=checkpoint["id"], seed=9, speed=0, extras="position"
        ) as stream:
            starts.append(first := next_of(stream, "frame"))
            assert (first["step"], first["episode_step"]) == (checkpoint["step"], 0)
            assert frame_after(stream, "step")["episode_step"] == 1
            assert frame_after(stream, "seek", move=0) == first
        asked = {"observations": [first["extras"]["position"]]}
        q_values = server.post(f"/checkpoints/{checkpoint['id']}/q-values", asked)["q_values"]
        assert first["q_values"] == pytest.approx(q_values[0], abs=1e-5)
    assert len({start["picture"] for start in starts}) == 1
    assert len({tuple(start["q_values"]) for start in starts}) == len(starts)


def test_each_dot_of_the_score_chart_leads_to_its_episode(server, cartpole):
    dots, after = server.get(f"/runs/{cartpole}/metrics/episode_return", points=7), 0
    for step, *scores in zip(dots["step"], dots["min"], dots["max"], strict=True):
        for score in scores:
            episode = server.get(f"/runs/{cartpole}/episodes/find", step=step, score=score)
            assert (episode["return"], after < episode["step"] <= step) == (score, True)
            assert abs(episode["nearest"]["step"] - episode["step"]) <= 250
        after = step
    for path in ("find?step=2000&score=0.5", "99999", "99999/trace", f"{10**30}"):
        assert server.api.get(f"/runs/{cartpole}/episodes/{path}").status_code == 404


def test_a_sticky_episode_plays_back_to_its_recorded_score(server, pong):
    episode = server.items(f"/runs/{pong}/episodes")[-1]
    trace = server.get(f"/runs/{pong}/episodes/{episode['index']}/trace")
    assert trace["repeats"]
    assert (trace["score"], len(trace["actions"])) == (episode["return"], episode["length"])
    assert sum(trace["rewards"]) == episode["return"] != 0
    assert {True, False} == set(trace["explored"])

    scoring = next(move for move, reward in enumerate(trace["rewards"]) if reward)
    with server.stream(pong, view="episode", episode=episode["index"], speed=0) as stream:
        next_of(stream, "frame")
        for move in (220, scoring, 150):
            frame = frame_after(stream, "seek", move=move)
            assert (frame["episode_step"], frame["step"]) == (move, trace["source"]["step"])
            for field, column in {"action": "actions", "explored": "explored", "reward": "rewards"}.items():
                assert frame[field] == trace[column][move]
            assert max(frame["q_values"]) == pytest.approx(trace["values"][move])
        send(stream, "pace", speed=16)
        last = next_of(stream, "frame", lambda frame: frame["done"])
        assert (last["score"], last["episode_step"] + 1) == (episode["return"], episode["length"])
        assert frame_after(stream, "seek", move=3)["episode_step"] == 3


def test_extras_come_on_request_and_match_rest(server, pong):
    with server.stream(pong, view="episode", episode=0, speed=0) as stream:
        next_of(stream, "frame")
        assert frame_after(stream, "seek", move=40)["extras"] is None
        frame = frame_after(stream, "show", extras=["saliency", "sees", "activations", "position", "ahead"])
    moment = server.get(f"/runs/{pong}/moment", episode=0, move=40)["frame"]
    assert moment == {key: frame[key] for key in moment}
    extras, layers = moment["extras"], server.get(f"/runs/{pong}/network")["layers"]
    assert [layer["name"] for layer in extras["activations"]] == [layer["name"] for layer in layers]
    assert extras["activations"][-1]["values"] == pytest.approx(moment["q_values"], abs=1e-5)
    assert (extras["sees"]["frames"], extras["position"], layers[1]["weights"]["tiles"]) == (4, None, 64)


def test_an_environment_that_does_not_repeat_itself_says_so(server):
    request = SMALL | {"env": "Counter-v0", "env_kwargs": {"repeats": False}, "total_steps": 20}
    run_id = server.wait_for(server.start_run(**request), "completed")["id"]
    assert server.get(f"/runs/{run_id}/episodes/1/trace")["repeats"] is False
    with server.stream(run_id, view="episode", episode=1) as stream:
        assert (
            "did not repeat itself"
            in next_of(stream, "status", lambda s: s["playback_error"])["playback_error"]
        )


def test_a_person_is_rated_and_hands_back_while_others_watch_the_agent(server, cartpole):
    with server.stream(cartpole) as other, server.stream(cartpole, seed=4, speed=0, extras="ahead") as stream:
        frames = [next_of(stream, "frame")]
        frames += [frame_after(stream, "step", action=action) for action in (0, 0, 1)]
        send(stream, "steer", action=1)
        frames.append(frame_after(stream, "step"))
        send(stream, "steer", action=None)
        frames.append(frame_after(stream, "step"))
        assert all(next_of(other, "frame")["rating"] is None for _ in range(10))
        send(stream, "steer", action=2)
        assert close_code(stream) == 1008

    mine = frames[1:5]
    regrets = [max(frame["q_values"]) - frame["q_values"][frame["action"]] for frame in mine]
    assert [frame["action"] for frame in mine] == [0, 0, 1, 1]
    assert [frame["rating"]["regret"] for frame in mine] == pytest.approx(regrets, abs=1e-6)
    assert (mine[-1]["rating"]["moves"], mine[-1]["rating"]["agreed"]) == (4, regrets.count(0))
    assert frames[0]["rating"] is frames[5]["rating"] is None
    assert frames[2]["extras"]["ahead"]["q_values"] == frames[3]["q_values"]

    game = server.post(f"/runs/{cartpole}/game", {"seed": 4, "actions": [None, 0, 0, 1, 1], "finish": True})
    assert game["actions"][:6] == [frame["action"] for frame in frames]
    assert (game["regrets"][1:5], game["over"]) == (pytest.approx(regrets, abs=1e-6), True)
    assert server.api.post(f"/runs/{cartpole}/game", json={"actions": [2]}).status_code == 422


def test_the_audience_steers_only_a_game_of_its_own_and_never_faster(server, cartpole):
    token = server.post("/audience")["token"]
    with server.stream(cartpole, token, seed=1, speed=16) as stream:
        assert next_of(stream, "status")["speed"] == 1
        send(stream, "steer", action=0)
        next_of(stream, "frame", lambda frame: frame["rating"])
    with server.stream(cartpole, token, speed=0) as stream:
        send(stream, "steer", action=0)
        assert all(next_of(stream, "frame")["rating"] is None for _ in range(10))
