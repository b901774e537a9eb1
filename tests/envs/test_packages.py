"""Real packages of environments, with nothing but --import and an id."""

import io
from importlib.util import find_spec

import pytest
from PIL import Image

from tests.support.programs import require
from tests.support.server import Server
from tests.support.streams import next_of
from tests.support.waiting import until

SHORT = {
    "total_steps": 320,
    "num_envs": 1,
    "learning_starts": 20,
    "train_every": 4,
    "checkpoint": {"every": 320},
    "evaluation": {"episodes": 0},
}
PACKAGES = {
    "MiniGrid-Empty-5x5-v0": ("minigrid", "7×7 grid with 3 channels of codes"),
    "MinAtar/Breakout-v1": ("minatar", "10×10 grid with 4 channels"),
    "highway-fast-v0": ("highway_env", "25 numbers"),
    "FlappyBird-v0": ("flappy_bird_gymnasium", "180 numbers"),
    "stocks-v0": ("gym_anytrading", "60 numbers"),
    "Taxi-v4": ("gymnasium", "500 one-hot inputs"),
    "Pendulum-v1": ("gymnasium", "3 numbers"),
}
LONG_ENOUGH_FOR_AN_EPISODE = {"stocks-v0": 2400, "MiniGrid-Empty-5x5-v0": 110, "highway-fast-v0": 32}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    modules = {module for module, _ in PACKAGES.values()}
    for module in modules:
        require(find_spec(module), module)
    with Server(
        tmp_path_factory.mktemp("packages"), *(f"--import={module}" for module in modules)
    ) as started:
        yield started


@pytest.mark.parametrize("env", PACKAGES)
def test_it_trains_plays_and_replays(server, env):
    steps = LONG_ENOUGH_FOR_AN_EPISODE.get(env, 320)
    request = SHORT | {"env": env, "total_steps": steps, "checkpoint": {"every": steps}}
    assert PACKAGES[env][1] in server.post("/config/preview", request)["sees"]
    run = server.wait_for(server.start_run(**request), step=steps)["id"]
    until(lambda: server.last_checkpoint(run)["full"])
    server.post(f"/runs/{run}/evaluations/stop")

    with server.stream(run) as stream:
        picture = Image.open(io.BytesIO(next_of(stream, "frame")["picture"]))
    assert len(set(picture.convert("L").tobytes())) > 2

    for episode in server.items(f"/runs/{run}/episodes")[-3:] or pytest.fail("no episode ended"):
        trace = server.get(f"/runs/{run}/episodes/{episode['index']}/trace")
        assert (trace["repeats"], trace["score"]) == (True, episode["return"])
    assert server.get(f"/runs/{run}/moment", episode=0, move=1)["frame"]["extras"]["input"]["size"]
    assert server.get(f"/runs/{run}/update/backprop")["layers"]
    assert server.get(f"/runs/{run}/replay")["surprising"]
    assert server.get(f"/runs/{run}/network")["layers"]
    assert [line for line in server.items(f"/runs/{run}/log") if "cut off" in line["text"]] == []


def test_the_views_of_taxi_keep_to_its_mask(server):
    run = server.wait_for(server.start_run(**SHORT, env="Taxi-v4"), "completed")["id"]
    frame = server.get(f"/runs/{run}/moment")["frame"]
    assert (
        [action for action, value in enumerate(frame["q_values"]) if value is None] == frame["illegal"] != []
    )
    assert frame["action"] not in frame["illegal"]
    assert "is illegal there" in server.api.post(f"/runs/{run}/game", json={"actions": frame["illegal"]}).text
    for sample in server.get(f"/runs/{run}/update", limit=64)["samples"]:
        assert (
            sample["action"] not in sample["illegal"] and sample["next_action"] not in sample["next_illegal"]
        )
    top_row = server.get(f"/runs/{run}/value-map")["q_values"][0]
    assert [cell[1] for cell in top_row] == [None] * 5  # north
    assert server.api.get(
        f"/checkpoints/{server.last_checkpoint(run)['id']}/export/game", params={"end": 3}
    ).is_success
