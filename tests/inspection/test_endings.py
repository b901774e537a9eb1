"""Videos, replays and live games end on the episode's last state and its score."""

import io

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from qscope.config.run import RunConfig
from qscope.envs.runner import Runner
from tests.inspection.helpers import opened
from tests.inspection.test_games import send
from tests.support.streams import next_of
from tests.support.workloads import SMALL

PANEL_WIDTH = 320


@pytest.fixture(scope="module")
def lake(server):
    """Only the last move of an episode can pay."""
    changes = {"env": "FrozenLake-v1", "env_kwargs": {"desc": ["SF", "HG"]}, "total_steps": 100}
    return server.wait_for(server.start_run(**SMALL | changes), "completed")["id"]


def best_episode(server, run_id):
    return max(server.items(f"/runs/{run_id}/episodes"), key=lambda episode: episode["return"])


def last_pictures(server, run_id, index):
    """Before and after an episode's last move, played again here."""
    game = Runner(RunConfig.model_validate(server.get(f"/runs/{run_id}")["config"]))
    game.reset(server.get(f"/runs/{run_id}/episodes/{index}")["seed"])
    for action in server.get(f"/runs/{run_id}/episodes/{index}/trace")["actions"]:
        before = game.env.render()
        game.step(action)
    return [Image.fromarray(picture) for picture in (before, game.env.render())]


def nearest(image, candidates):
    """The index of the candidate that it is most like, since compression changes its pixels a little."""
    pixels = np.asarray(image.convert("L"), float)
    others = (np.asarray(each.convert("L").resize(image.size), float) for each in candidates)
    return int(np.argmin([np.square(pixels - other).sum() for other in others]))


def read_score(frame):
    def written(score):
        label = Image.new("L", (170, 50), 23)
        ImageDraw.Draw(label).text((18, 38), f"Score {score}", 233, ImageFont.load_default(20), "ls")
        return label

    left = frame.width - PANEL_WIDTH
    return nearest(frame.crop((left, 0, left + 170, 50)), map(written, range(501)))


@pytest.mark.parametrize(("run", "format"), [("lake", "gif"), ("cartpole", "mp4")])
def test_a_videos_last_frame_has_the_listed_score_and_the_last_state(server, request, run, format):
    run_id = request.getfixturevalue(run)
    episode = best_episode(server, run_id)
    video = server.api.get(f"/runs/{run_id}/export/episodes/{episode['index']}", params={"format": format})
    with av.open(io.BytesIO(video.raise_for_status().content)) as container:
        *_, before, last = (frame.to_image() for frame in container.decode(video=0))
    assert [read_score(before), read_score(last)] == [episode["return"] - 1, episode["return"]]
    pictures = last_pictures(server, run_id, episode["index"])
    game = (0, 0, last.width - PANEL_WIDTH, last.height)
    assert [nearest(frame.crop(game), pictures) for frame in (before, last)] == [0, 1]


def test_a_replays_last_frame_brings_the_last_state(server, lake):
    episode = best_episode(server, lake)
    with server.stream(lake, view="episode", episode=episode["index"]) as stream:
        last = next_of(stream, "frame", lambda frame: frame["done"] or frame["ending"])
    assert (last["score"], last["episode_step"] + 1) == (1, episode["length"])
    expected = last_pictures(server, lake, episode["index"])
    assert all(
        map(np.array_equal, (Image.open(io.BytesIO(last["picture"])), opened(last["ending"])), expected)
    )


def test_a_live_game_sends_its_end_even_when_moves_go_undrawn(server, cartpole):
    played = server.post(f"/runs/{cartpole}/game", {"seed": 3, "finish": True})
    with server.stream(cartpole, seed=3, speed=0) as stream:
        send(stream, "pace", speed=16)
        last = next_of(stream, "frame", lambda frame: frame["done"])
    assert (last["score"], last["ending"]) == (played["score"], played["picture"])
