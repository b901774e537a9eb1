"""What saving a replay of a million Atari steps costs everyone else."""

import time
from collections.abc import Iterator
from itertools import cycle
from statistics import median, quantiles
from threading import Thread

import psutil

from benchmarks.contenders import CORES, serving
from benchmarks.interfaces import seconds_for
from benchmarks.racing import Row, Wanted
from qscope.config.run import CheckpointConfig
from qscope.learning.planning import plan
from qscope.learning.saving.snapshot import snapshot
from qscope.learning.training import Training
from tests.support.server import Server

STEPS = 1_000_000
# Random play fills the replay soonest, and what is saved does not depend on who chose the moves.
FILLING = {
    "env": "ALE/Pong-v5",
    "preset": "per-2016",
    "learning_starts": 10 * STEPS,
    "evaluation": {"episodes": 0},
    "checkpoint": {"every": 10 * STEPS, "recovery_seconds": 86_400},
}


def large_replay(wanted: Wanted) -> Iterator[Row]:
    if wanted("whole"):
        with serving() as server:
            yield from _save_all_at_once(server)
    if wanted("periodic"):
        yield _hold_up()


def _save_all_at_once(server: Server) -> Iterator[Row]:
    """The worst case: no earlier snapshot, so every chunk is sent while two other runs train."""
    run_id = server.start_run(**FILLING, num_envs=16, env_processes=min(CORES, 8))
    while server.get(f"/runs/{run_id}")["step"] < STEPS:
        time.sleep(2)
    others = [server.start_run(env="CartPole-v1", preset="plain", total_steps=50_000_000) for _ in range(2)]
    for other in others:
        server.wait_for(other, step=20_000)
    trainer = server.trainer(run_id)
    processes = [trainer, trainer.parent()]
    before = peak = sum(process.memory_info().rss for process in processes)
    yield Row("Trainer holding 1M Atari steps at 84x84", f"{trainer.memory_info().rss / 1e9:.2f} GB")

    paths = cycle(
        ["/runs", f"/runs/{others[0]}/metrics/loss?points=500", f"/runs/{others[1]}/episodes", "/system"]
    )
    began, times = time.perf_counter(), []
    Thread(target=server.post, args=[f"/runs/{run_id}/pause"]).start()  # it answers only once it has saved
    while trainer.is_running() and time.perf_counter() - began < 900:
        times.append(seconds_for(lambda: server.api.get(next(paths)).raise_for_status()))
        peak = max(peak, sum(_memory_of(process) for process in processes))
        time.sleep(0.02)
    saved = server.last_checkpoint(run_id)
    assert saved["full"] and saved["step"] >= STEPS
    yield Row(
        "Saving all of it at once", f"{time.perf_counter() - began:.0f} s, {saved['size_bytes'] / 1e6:.0f} MB"
    )
    yield Row(
        "Extra memory meanwhile, trainer and server",
        f"{(peak - before) / 1e6:.0f} MB",
        "",
        f"{peak / before - 1:+.1%}",
    )
    p99 = quantiles(times, n=100)[98]
    yield Row("REST meanwhile, with two runs training", f"p99 {1000 * p99:.0f} ms of {len(times)} requests")


def _memory_of(process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def _hold_up() -> Row:
    """The trainer stands still only while the snapshot is taken, which is once a minute by default."""
    training = Training(plan(FILLING).config)
    training.begin()
    memory = training.memory
    # Taking a snapshot never reads the frames, so a full ring can stand in with empty ones.
    memory.frames.count = memory.transitions.count = STEPS
    training.sampler.prepare(0, 0)

    def take() -> None:
        for chunk in snapshot(training).chunks.values():
            chunk.returned.set()

    seconds = median(seconds_for(take) for _ in range(5))
    share = seconds / CheckpointConfig().recovery_seconds
    return Row(
        "Training held up by a snapshot of it", f"{1000 * seconds:.0f} ms", "", f"{share:.2%} of wall time"
    )
