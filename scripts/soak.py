"""Start, stop and delete runs under viewers that come, stall and go; the server must not grow.

python -m scripts.soak --minutes 60
"""

import argparse
import random
import socket
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from websockets.exceptions import ConnectionClosed

from tests.support.server import Server
from tests.support.workloads import ENDLESS

ROUNDS = 6
VIEWERS = 8
_RUNS_KEPT = 3
_LONGEST_VISIT_SECONDS = 20
_SETTLING_SECONDS = 15  # for the spare to be replaced, and stalled sockets to close
_MOST_GROWTH = 1.15  # from the second round on, by when caches have filled
_VIEWS = [
    {"view": "play"},
    {"view": "play", "seed": 1, "extras": "saliency"},
    {"view": "train", "after": 0},
    {"view": "episode", "episode": 0},
    {"view": "none", "after": 0},
]


class Use(NamedTuple):
    server_megabytes: int
    worker_megabytes: int
    handles: int
    processes: int


def measure(server: Server) -> Use:
    own, children = psutil.Process(server.process.pid), server.children()
    return Use(
        own.memory_info().rss // 10**6,
        sum(child.memory_info().rss for child in children) // 10**6,
        sum(process.num_fds() for process in (own, *children)),
        len(children),
    )


def visit(server: Server, runs: list[int], until: float, rng: random.Random) -> Counter[str]:
    """One seat of the audience, taken by one viewer after another."""
    done: Counter[str] = Counter()
    while time.monotonic() < until:
        leaves_at = min(until, time.monotonic() + rng.uniform(0, _LONGEST_VISIT_SECONDS))
        manner = rng.choice(["viewers that read", "viewers that stalled", "viewers that vanished"])
        done[manner] += 1
        with (
            suppress(ConnectionClosed, TimeoutError),
            server.stream(rng.choice(runs), **rng.choice(_VIEWS)) as stream,
        ):
            while manner != "viewers that stalled" and (left := leaves_at - time.monotonic()) > 0:
                stream.recv(left)
            time.sleep(max(0, leaves_at - time.monotonic()))
            if manner == "viewers that vanished":
                with suppress(OSError):
                    stream.socket.shutdown(socket.SHUT_RDWR)
        time.sleep(0.5)
    return done


def start(server: Server, rng: random.Random) -> int:
    env = rng.choice(["qscope/Catch-v0", "qscope/Bridge-v0", "FrozenLake-v1"])
    return server.wait_for(server.start_run(**ENDLESS | {"env": env}), step=500)["id"]


def churn(server: Server, seconds: float, calm: float, rng: random.Random) -> Counter[str]:
    until, runs = time.monotonic() + seconds, [start(server, rng)]
    done: Counter[str] = Counter()
    with ThreadPoolExecutor(VIEWERS) as pool:
        env_indexes = [
            pool.submit(visit, server, runs, until, random.Random(rng.random())) for _ in range(VIEWERS)
        ]
        while True:
            time.sleep(rng.uniform(0, 2))
            ending = rng.choice(["pause", "stop", "delete"])
            done[f"runs ended by {ending}"] += 1
            if ending == "delete":
                server.call("DELETE", f"/runs/{runs[-1]}")
            else:
                server.post(f"/runs/{runs[-1]}/{ending}")
            time.sleep(max(0, min(calm, until - time.monotonic())))
            if time.monotonic() >= until:
                break
            runs.append(start(server, rng))
            if len(runs) > _RUNS_KEPT:
                server.api.delete(f"/runs/{runs.pop(0)}")
    for run_id in runs:
        server.api.delete(f"/runs/{run_id}")
    return sum((env_index.result() for env_index in env_indexes), done)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--calm", type=float, default=5, help="seconds between one run and the next")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, uses = random.Random(options.seed), []
    done: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for _ in range(ROUNDS):
            done += churn(server, options.minutes * 60 / ROUNDS, options.calm, rng)
            time.sleep(_SETTLING_SECONDS)
            uses.append(measure(server))
            print(uses[-1], flush=True)
        print(", ".join(f"{count:,} {what}" for what, count in sorted(done.items())))
        if "Traceback" in server.log:
            sys.exit(server.log)
    pairs = zip(Use._fields, uses[1], uses[-1], strict=True)
    if grown := [name for name, early, late in pairs if late > early * _MOST_GROWTH]:
        sys.exit(f"These grew: {', '.join(grown)}")
    print("Memory, handles and processes stayed flat.")


if __name__ == "__main__":
    main()
