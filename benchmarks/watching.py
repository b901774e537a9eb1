"""What `qscope.watch` costs a CleanRL-style CartPole loop: python -m benchmarks.watching [--steps N]

A watched loop and its unwatched twin take turns in one process, so both meet the same machine.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import torch

import qscope
from examples.vector_loop import Args, build, train
from tests.support.server import Server

STEPS_A_TURN = 5000
VIEWER = """
import sys
from qscope.client import Client
frames = sum(each.type == "frame" for each in Client(*sys.argv[1:3]).run(int(sys.argv[3])).stream("train"))
print(frames)
"""


def measure(server: Server, args: Args, has_viewer: bool) -> str:
    plain = train(args, *build(args), lambda **_: None)
    envs, q_network = build(args)
    run = qscope.watch(envs, q_network, config=args, url=server.url, token=server.token)
    command = [sys.executable, "-c", VIEWER, server.url, server.token, str(run.id)]
    viewer = subprocess.Popen(command, stdout=subprocess.PIPE, text=True) if has_viewer else None
    watched = train(args, run.env, q_network, run.log)
    wall, own_cpu = [0.0, 0.0], [0.0, 0.0]
    process_began = time.process_time()
    for _ in range(args.total_timesteps // STEPS_A_TURN):
        for index, loop in enumerate((plain, watched)):
            began, cpu_began = time.perf_counter(), time.thread_time()
            for _ in islice(loop, STEPS_A_TURN):
                pass
            wall[index] += time.perf_counter() - began
            own_cpu[index] += time.thread_time() - cpu_began
    # qscope's threads also work during the twin's turns, and all of that is charged to the watched loop.
    watched_cpu = time.process_time() - process_began - own_cpu[0]
    run.finish()
    frames = int(viewer.communicate()[0]) if viewer else 0
    return (
        f"| {'One, on Train' if viewer else 'None'} | {args.total_timesteps / wall[0]:,.0f} "
        f"| {wall[1] / wall[0] - 1:+.1%} | {watched_cpu / own_cpu[0] - 1:+.1%} | {frames / wall[1]:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500_000)  # CleanRL's own, as is the warm-up
    args = Args(total_timesteps=parser.parse_args().steps, learning_starts=10_000)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        rows = [measure(server, args, has_viewer) for has_viewer in (False, True)]
    print(
        "| Viewers | Unwatched steps/s | Time | CPU time | Frames/s |\n|---|---|---|---|---|", *rows, sep="\n"
    )


if __name__ == "__main__":
    main()
