from itertools import pairwise, product
from signal import SIGHUP, SIGINT, SIGTERM

import psutil
import pytest
import safetensors.torch

from qscope.learning.training import Training
from qscope.protocol.workers.commands import Advance, Halt, Pace, Train, Watch
from qscope.protocol.workers.events import (
    Checkpointed,
    Crashed,
    Ended,
    Frame,
    LiveWeights,
    Log,
    Progress,
    Ready,
)
from qscope.protocol.workers.manifest import WEIGHTS, Blob
from tests.learning.helpers import SMALL_PONG, advance, config_of, weights_of
from tests.toys import BREAKS_AFTER_ITS_TRIAL
from tests.workers.frames import unpack
from tests.workers.process import worker


def episodes_of(trainer):
    return [episode for progress in trainer.seen(Progress) for episode in progress.episodes]


def test_a_run_watched_stepped_halted_and_resumed_equals_plain_python():
    config = config_of(total_steps=40_000, train_every=50, checkpoint={"recovery_seconds": 0.1})
    with worker("trainer") as first:
        for command in (Train(config), Watch(frames=True, weights=True), Pace(0)):
            first.send(command)
        first.until(LiveWeights)
        first.until(Progress, where=lambda progress: not progress.episodes and not progress.points)
        held = []
        for _ in range(3):
            first.send(Advance())
            held.append(unpack(first.until(Frame))[0])
        assert [frame["step"] - held[0]["step"] for frame in held] == [0, 1, 2]
        first.send(Pace(None))
        first.until(Progress, where=lambda progress: progress.step > 3000)
        first.send(Pace(0))
        first.until(Progress, where=lambda progress: progress.step == first.seen(Progress)[-2].step)
        first.send(Halt())
        ended = first.until(Ended)
    start = first.seen(Checkpointed)[-1].manifest
    assert (ended.outcome, ended.step) == ("halted", start.step)

    with worker("trainer", blobs=first.blobs) as second:
        second.send(Train(config, start))
        assert second.until(Ended).outcome == "completed"
    twin = Training(config)
    assert episodes_of(first) + episodes_of(second) == advance(twin)
    assert second.read(second.seen(Checkpointed)[-1].manifest, WEIGHTS) == weights_of(twin)

    periodic = [
        saved.manifest.step for run in (first, second) for saved in run.seen(Checkpointed) if saved.periodic
    ]
    assert periodic == list(range(0, 40_001, 2000))
    points = [
        point for run in (first, second) for progress in run.seen(Progress) for point in progress.points
    ]
    assert len({(point.name, point.step) for point in points}) == len(points)
    for earlier, later in pairwise(first.seen(Progress) + second.seen(Progress)):
        assert all(earlier.step < fact.step <= later.step for fact in later.points + later.episodes)


def test_frequent_checkpoints_do_not_crowd_out_recovery_snapshots():
    config = config_of(total_steps=10**6, train_every=50, checkpoint={"every": 200, "recovery_seconds": 0.1})
    with worker("trainer") as trainer:
        trainer.send(Train(config))
        assert trainer.until(Checkpointed, where=lambda saved: saved.manifest.state).manifest.step < 10**6


@pytest.mark.parametrize("is_broken", [False, True])
def test_watching_neither_fails_nor_changes_a_run_with_awkward_code(is_broken):
    request = {"env": "Sampled-v0", "env_kwargs": {"space": "image", "is_broken": is_broken}, "device": "cpu"}
    network = {"kind": "custom", "name": "textbook"}
    config = config_of(
        request,
        network=network,
        observation={"kind": "pixels"},
        total_steps=400,
        learning_starts=50,
        metrics_every=10,
    )
    with worker("trainer") as trainer:
        trainer.send(Train(config))
        trainer.send(Watch(frames=True, weights=False))
        assert trainer.until(Ended).outcome == "completed"
    assert bool(trainer.seen(Frame)) != is_broken
    assert any("cannot be shown" in line.text for line in trainer.seen(Log)) == is_broken
    twin = Training(config)
    advance(twin)
    assert trainer.read(trainer.seen(Checkpointed)[-1].manifest, WEIGHTS) == weights_of(twin)


@pytest.mark.slow
def test_a_filled_chunk_of_replay_is_sent_once():
    saving_often = {"checkpoint": {"recovery_seconds": 0.1}, "observation": {"size": 168}}
    config = config_of(
        SMALL_PONG, **saving_often, total_steps=1500, learning_starts=9999, replay={"capacity": 2000}
    )
    with worker("trainer") as trainer:
        trainer.send(Train(config))
        trainer.until(Ended)
    full = [saved.manifest for saved in trainer.seen(Checkpointed) if saved.manifest.state]
    (digest,) = full[-1].files["frames/0+148"]  # 148 frames of 168×168 fill 4 MiB
    assert sum("frames/0+148" in manifest.files for manifest in full) > 1
    assert [blob.digest for blob in trainer.seen(Blob)].count(digest) == 1
    assert not trainer.seen(Frame) + trainer.seen(LiveWeights)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        (
            {"optimizer": {"kind": "sgd", "lr": 1000}},
            "lower optimizer.lr from 1000 to about 100; set loss to huber",
        ),
        ({"optimizer": {"kind": "sgd", "lr": 1000}, "replay": {"kind": "prioritized"}}, "lower optimizer.lr"),
        ({"env": "Counter-v0", "env_kwargs": {"reward": "nan"}}, "The environment gave a NaN"),
    ],
)
def test_divergence_ends_the_run_with_advice_and_only_good_checkpoints(changes, advice):
    with worker("trainer") as trainer:
        trainer.send(Train(config_of(**changes)))
        ended = trainer.until(Ended)
    assert ended.outcome == "diverged"
    assert advice in ended.advice
    last_good = safetensors.torch.load(trainer.read(trainer.seen(Checkpointed)[-1].manifest, WEIGHTS))
    assert all(tensor.isfinite().all() for tensor in last_good.values())


def test_an_environment_that_raises_sends_its_output_and_traceback():
    with worker("trainer") as trainer:
        trainer.send(Train(config_of(env="Counter-v0", env_kwargs=BREAKS_AFTER_ITS_TRIAL)))
        crash = trainer.until(Crashed)
    assert crash.reason == "RuntimeError: the counter broke"
    assert "toys.py" in crash.traceback
    assert b"about to break" in trainer.output.result()


def test_a_killed_emulator_is_a_crash_to_resume_from_and_not_a_failure():
    with worker("trainer") as trainer:
        trainer.send(Train(config_of(SMALL_PONG, env_processes=1, total_steps=10**6)))
        trainer.until(Progress)
        (emulator,) = psutil.Process(trainer.process.pid).children()
        emulator.kill()
        with pytest.raises((EOFError, OSError)):  # the pipe ends between messages, or inside one
            trainer.until(Ended)


@pytest.mark.slow
def test_signals_to_stop_end_neither_a_starting_worker_nor_its_emulator():
    def signal_all():
        process = psutil.Process(trainer.process.pid)
        for each, number in product([process, *process.children()], (SIGHUP, SIGINT, SIGTERM)):
            each.send_signal(number)

    with worker("trainer", forked=False) as trainer:
        signal_all()
        trainer.send(Train(config_of(SMALL_PONG, env_processes=1, total_steps=10**6)))
        trainer.until(Progress, where=lambda progress: progress.step)
        signal_all()
        trainer.until(Progress)
        trainer.send(Halt())
        assert trainer.until(Ended).outcome == "halted"


def test_a_failed_import_is_named():
    with worker("trainer", imports=["no_such_file.py"]) as trainer:
        assert "--import no_such_file.py failed" in trainer.until(Crashed).reason


def test_a_worker_exits_when_its_server_is_gone():
    with worker("trainer", forked=False) as trainer:
        trainer.until(Ready)
        trainer.pipe.close()
        assert trainer.process.wait(30) == 1
