import io

import av
import numpy as np
import pandas as pd
import pytest
import safetensors.torch
from PIL import Image, ImageSequence
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from qscope.client import ApiError, ClientError
from tests.support.workloads import faulty


def test_csv_holds_every_point_and_episode(trained, tmp_path):
    for name, columns in (("metrics.csv", trained.metrics()), ("episodes.csv", trained.episodes())):
        table = pd.read_csv(trained.export(tmp_path / name))
        assert len(table) > 20
        pd.testing.assert_frame_equal(table[list(columns)], pd.DataFrame(columns), rtol=1e-12)


def test_tensorboard_reads_the_event_file(trained, tmp_path):
    trained.export(tmp_path / "logs" / "run", "tensorboard")
    events = EventAccumulator(str(tmp_path / "logs" / "run")).Reload()
    for name, series in pd.DataFrame(trained.metrics()).groupby("metric"):
        scalars = events.Scalars(name.replace(".", "/"))
        assert [scalar.step for scalar in scalars] == list(series["step"])
        assert [scalar.value for scalar in scalars] == pytest.approx(list(series["mean"]), rel=1e-6)
    episodes = events.Scalars("episodes/return")
    assert [scalar.value for scalar in episodes] == trained.episodes()["return"]
    times = [scalar.wall_time for scalar in episodes]
    assert times == sorted(times)
    assert trained.info.created_at.timestamp() < times[0] < times[-1]


def test_the_agent_file_holds_the_checkpoints_weights(home, trained, tmp_path):
    exported = safetensors.torch.load_file(trained.export(tmp_path, "safetensors", at=1000))
    weights = safetensors.torch.load(
        home.api.get(f"/checkpoints/{trained.checkpoint(1000).id}/weights").content
    )
    assert {name: value.tolist() for name, value in exported.items()} == {
        name: value.tolist() for name, value in weights.items()
    }


def frames_of(video):
    if video.format == "gif":
        return [
            np.asarray(frame.convert("RGB"))
            for frame in ImageSequence.Iterator(Image.open(io.BytesIO(video.content)))
        ]
    with av.open(io.BytesIO(video.content)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


@pytest.mark.parametrize("format", ["mp4", "gif"])
def test_a_video_has_a_frame_a_move_beside_its_q_values(trained, format):
    frames = frames_of(trained.video(3, format))
    assert len(frames) == trained.episodes()["length"][3] + 1  # and one for the last state
    game, panel = np.s_[:, :630], np.s_[:, 630:]
    assert frames[0][game].mean() > 200 > 100 > frames[0][panel].mean()

    (other,) = frames_of(trained.video(3, format, at="last", start=2, end=3))
    differences = np.abs(other.astype(int) - frames[2]) > 60
    assert differences[panel].sum() > 100 > differences[game].sum()


def test_a_new_game_is_the_one_that_an_evaluation_plays(trained):
    assert [len(frames_of(trained.video(seed=7))) - 1] == trained.evaluate(1, seed=7).returns


def test_a_video_that_cannot_be_made_says_why(client, trained):
    with pytest.raises(ApiError, match="has no episode 99999"):
        trained.video(99_999)
    with pytest.raises(ApiError, match="no steps between"):
        trained.video(0, start=5000)
    forgetful = client.start(faulty("unseeded"), total_steps=300).wait()
    with pytest.raises(ApiError, match="did not repeat itself"):
        forgetful.video(0)


def test_a_failed_export_leaves_no_file(trained, tmp_path):
    with pytest.raises(ApiError):
        trained.export(tmp_path / "game.mp4", episode=99_999)
    with pytest.raises(ClientError, match="name a format"):
        trained.export(tmp_path / "run.xlsx")
    assert list(tmp_path.iterdir()) == []
