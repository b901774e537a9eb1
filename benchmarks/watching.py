"""What `qscope.watch` costs a CleanRL-style CartPole loop: python -m benchmarks.watching [--steps N]

A watched loop and its unwatched twin take short turns in one process. They draw the same random numbers,
so they do the same work, and a machine whose speed drifts slows both alike.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from numpy.typing import NDArray

import qscope
from examples.vector_loop import Args, build, train
from qscope.formats.conversion.randomness import preserving_randomness
from tests.support.server import Server

STEPS_A_TURN = 100
PARTS = 10  # of a run, whose spread gives the standard error
VIEWER = """
import sys
from qscope.client import Client
messages = Client(*sys.argv[1:3]).run(int(sys.argv[3])).stream("train")
next(messages)
print(flush=True)
print(sum(each.type == "frame" for each in messages))
"""


def read_clocks() -> NDArray[np.float64]:
    return np.array([time.perf_counter(), time.thread_time(), time.process_time()])


def take_turns(plain: Iterator[None], watched: Iterator[None], turns: int) -> NDArray[np.float64]:
    """Seconds as [turn, loop, clock], where the clocks are the wall's and the CPU's."""
    seconds, monotonic, skipped = np.zeros((turns, 2, 2)), time.monotonic, 0.0
    # qscope draws for a share of the time that passes, which must not include the twin's turns.
    with patch("time.monotonic", lambda: monotonic() - skipped):
        for turn in range(turns):
            first = turn % 2
            for index in (first, 1 - first):
                with preserving_randomness() if index == first else nullcontext():
                    began = read_clocks()
                    for _ in islice((plain, watched)[index], STEPS_A_TURN):
                        pass
                    wall, own_cpu, cpu = read_clocks() - began
                seconds[turn, index] += wall, cpu
                if index == 0:
                    skipped += wall
                    # qscope's threads also work during the twin's turns. The watched loop pays for that.
                    seconds[turn] += [[own_cpu - cpu], [cpu - own_cpu]]
    return seconds


def measure(server: Server, args: Args, has_viewer: bool) -> str:
    (plain_envs, twin), (envs, q_network) = build(args), build(args)
    began = time.perf_counter()
    run = qscope.watch(envs, q_network, config=args, url=server.url, token=server.token)
    fixed = time.perf_counter() - began
    command = [sys.executable, "-c", VIEWER, server.url, server.token, str(run.id)]
    viewer = subprocess.Popen(command, stdout=subprocess.PIPE, text=True) if has_viewer else None
    if viewer:
        viewer.stdout.readline()
    loops = train(args, plain_envs, twin, lambda **_: None), train(args, run.env, q_network, run.log)
    seconds = take_turns(*loops, args.total_timesteps // STEPS_A_TURN)
    began = time.perf_counter()
    run.finish()
    fixed += time.perf_counter() - began
    frames = int(viewer.communicate()[0]) if viewer else 0
    assert all(map(torch.equal, twin.parameters(), q_network.parameters())), "the twins differ"

    plain, watched = seconds.sum(0)
    # Pairs of turns are dealt to the parts in rotation, so that each part spans the whole run.
    part_of = np.arange(len(seconds)) // 2 % PARTS
    parts = np.array([seconds[part_of == part].sum(0) for part in range(PARTS)])
    errors = (parts[:, 1] / parts[:, 0]).std(0, ddof=1) / np.sqrt(PARTS)
    costs = [f"{cost:+.1%} ± {error:.1%}" for cost, error in zip(watched / plain - 1, errors, strict=True)]
    return (
        f"| {'One, on Train' if viewer else 'None'} | {args.total_timesteps / plain[0]:,.0f} "
        f"| {' | '.join(costs)} | {frames / watched[0]:.1f} | {fixed:.2f} s |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200_000)
    steps = parser.parse_args().steps
    args = Args(total_timesteps=steps, learning_starts=steps // 50)  # CleanRL's share of warm-up
    torch.set_num_threads(1)
    for _ in train(Args(total_timesteps=2000), *build(args), lambda **_: None):
        pass  # torch imports much on first use, which would be charged to one twin
    gc.freeze()  # and so would a collection that walks all of it
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        server.post("/config/preview", {"env": "CartPole-v1"})  # waits until its workers have started
        rows = [measure(server, args, has_viewer) for has_viewer in (False, True)]
    print("| Viewers | Unwatched steps/s | Time | CPU time | Frames/s | `watch` and `finish` |")
    print("|---|---|---|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    main()
