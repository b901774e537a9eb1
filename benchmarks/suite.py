"""`quick` on tasks that it knows by no name, against SB3's PPO and DQN at their defaults."""

import json
import math
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.contenders import serving
from benchmarks.learning import final_score
from benchmarks.racing import Row, Wanted

_LEAST_SECONDS = 60


def _start_peer(algorithm: str, env: str, seconds: float) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "benchmarks.suite_peer", algorithm, env, str(seconds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def beside_defaults(wanted: Wanted) -> Iterator[Row]:
    """Each peer gets a core of its own for twice our time, and never less than a minute."""
    from benchmarks.suite_envs import IDS  # it needs the packages of tests/packages.txt

    with serving("--import", str(Path(__file__).with_name("suite_envs.py"))) as server:
        for name in filter(wanted, IDS):
            score, seconds = final_score(server, {"env": IDS[name], "device": "cpu"})
            allowed = max(_LEAST_SECONDS, 2 * seconds)
            peers = {algorithm: _start_peer(algorithm, IDS[name], allowed) for algorithm in ("PPO", "DQN")}
            theirs = {key: json.loads(peer.communicate()[0].splitlines()[-1]) for key, peer in peers.items()}
            listed = ", ".join(f"{key} {value:.4g}" for key, value in theirs.items())
            best = max(theirs.values())  # sums of the same rewards may differ in their last digit
            verdict = "level or ahead" if score > best or math.isclose(score, best) else "behind"
            yield Row(name, f"{score:.4g} in {seconds:.0f} s", f"{listed} in {allowed:.0f} s", verdict)
