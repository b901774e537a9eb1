"""What every benchmark shares: rows of the table, the peers, and taking turns. It needs no server."""

import json
import os
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean, median
from typing import Any, NamedTuple

Json = dict[str, Any]
Wanted = Callable[[str], bool]

PEER_PYTHON = os.environ.get("PEER_PYTHON", ".venv-peers/bin/python")
ROUNDS = 3

# Stable-Baselines3 always uses Huber and clips at 10. Runs are cut short, so checkpoints (and CartPole's
# metrics) keep the period of the full-length preset.
PLAIN = {"preset": "plain", "loss": "huber", "max_grad_norm": 10}
PONG = PLAIN | {
    "env": "ALE/Pong-v5",
    "total_steps": 4500,
    "learning_starts": 2000,
    "replay": {"capacity": 20_000},
    "checkpoint": {"every": 500_000},
    # The first evaluation would fall inside so short a run, and the next 500,000 steps on.
    "evaluation": {"episodes": 0},
}
# With these, the peer is sb3-contrib's QR-DQN, whose defaults they are.
QUANTILES = {"head": {"kind": "quantile", "quantiles": 200, "kappa": 1}, "batch_size": 32, "train_every": 4}


class Row(NamedTuple):
    workload: str
    qscope: str
    peer: str = ""
    ratio: str = ""


def print_table(hardware: str, rows: Iterable[Row]) -> None:
    print(f"{hardware}\n\n| Workload | qscope | Peer | Ratio |\n|---|---|---|---|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def speed_row(workload: str, ours: float, peer: str, theirs: float) -> Row:
    return Row(workload, f"{ours:,.0f} steps/s", f"{peer} {theirs:,.0f}", f"{ours / theirs:.2f}x")


def listed(scores: Iterable[float]) -> str:
    scores = list(scores)
    return f"{', '.join(f'{score:.4g}' for score in scores)} (mean {mean(scores):.4g})".replace("-", "−")


def score_row(env: str, results: Iterable[tuple[float, float]], goal: float, peer: str = "") -> Row:
    """From each seed's final score and seconds."""
    scores, seconds = zip(*results, strict=True)
    reached = f"{sum(score >= goal for score in scores)} of {len(scores)} reach {goal:.4g}".replace("-", "−")
    return Row(f"{env} `quick`", f"{listed(scores)} in {median(seconds):.0f} s", peer, reached)


def medians(contenders: dict[str, Callable[[], float]]) -> dict[str, float]:
    rounds = [{name: measure() for name, measure in contenders.items()} for _ in range(ROUNDS)]
    return {name: median(speeds[name] for speeds in rounds) for name in contenders}


def timed_from(config: Json) -> int:
    return config["learning_starts"] + (200 if config["atari"] else 2000)


def train_peer(library: str, config: Json, threads: int = 1, episodes: int = 0) -> Json:
    done = subprocess.run(
        [PEER_PYTHON, str(Path(__file__).with_name("peer.py")), library, str(threads)],
        input=json.dumps({"config": config, "timed_from": timed_from(config), "episodes": episodes}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{library} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def peer_speed(library: str, config: Json, threads: int) -> float:
    return train_peer(library, config, threads)["steps_per_second"]
