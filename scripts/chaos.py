"""Kill workers and the server at random moments; every run must still end equal to its unbroken twin.

python -m scripts.chaos --kills 100 --seed 0
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.support.postgres import Postgres
from tests.support.server import Json, Server
from tests.support.waiting import is_gone, until
from tests.support.workloads import ATARI, INTERRUPTIBLE


def _prioritized(config: Json) -> Json:
    return config | {"replay": config["replay"] | {"kind": "prioritized"}}


WORKLOADS = {
    "mlp-uniform": INTERRUPTIBLE,
    "mlp-prioritized": _prioritized(INTERRUPTIBLE),
    "atari-uniform": ATARI,
    "atari-prioritized": _prioritized(ATARI),
}
_LONGEST_CALM_SECONDS = 3
_PATIENCE_SECONDS = 900


def kill_server(server: Server, _run_id: int, _chance: random.Random) -> bool:
    """The server alone, so that its workers have to notice by themselves."""
    workers = server.children()
    server.process.kill()
    server.process.wait()
    for worker in workers:
        _signal(worker, psutil.Process.resume)  # a frozen one can notice nothing
    until(lambda: all(map(is_gone, workers)), "workers to follow their server")
    server.start()
    return True


def _signal(process: psutil.Process | None, send: Callable[[psutil.Process], None]) -> bool:
    with suppress(psutil.NoSuchProcess):
        if process:
            send(process)
            return True
    return False


def kill_trainer(server: Server, run_id: int, _chance: random.Random) -> bool:
    return _signal(server.trainer(run_id), psutil.Process.kill)


def freeze_trainer(server: Server, run_id: int, _chance: random.Random) -> bool:
    return _signal(server.trainer(run_id), psutil.Process.suspend)


def kill_any_worker(server: Server, _run_id: int, rng: random.Random) -> bool:
    """A player, the spare, or a trainer that may still be restoring its checkpoint."""
    return _signal(rng.choice(server.workers() or [None]), psutil.Process.kill)


def kill_server_while_it_saves(server: Server, run_id: int, rng: random.Random) -> bool:
    server.process.terminate()
    time.sleep(rng.uniform(0, 0.3))
    return kill_server(server, run_id, rng)


BLOWS = [kill_trainer, kill_trainer, kill_server, kill_any_worker, freeze_trainer, kill_server_while_it_saves]


def outcome(server: Server, run_id: int) -> dict[str, object]:
    run = server.wait_for(run_id, "completed", timeout=_PATIENCE_SECONDS)
    weights, episodes = server.result(run_id)
    steps = server.get(f"/runs/{run_id}/metrics/td_error", points=10_000)["step"]
    return {
        "weights": weights,
        "episodes": episodes,
        "final score": run["final_score"],
        "one value a step": steps == sorted(set(steps)),
    }


def torment(server: Server, workloads: Mapping[str, Json], kills: int, rng: random.Random) -> list[str]:
    """Run the workloads side by side, again and again until the kills are spent. Returns what differed."""
    twins = {name: outcome(server, server.start_run(**config)) for name, config in workloads.items()}
    differences = []
    while kills:
        runs = {server.start_run(**config): name for name, config in workloads.items()}
        while kills:
            time.sleep(rng.uniform(0, _LONGEST_CALM_SECONDS))
            unfinished = [run["id"] for run in server.items("/runs", status=["queued", "running"])]
            if not unfinished:
                break
            run_id, blow = rng.choice(unfinished), rng.choice(BLOWS)
            step = server.get(f"/runs/{run_id}")["step"]
            if blow(server, run_id, rng):
                kills -= 1
                print(f"  {blow.__name__}: {runs[run_id]} at step {step:,}; {kills} to go", flush=True)
                if rng.random() < 0.7:
                    _wait_for_training(server, run_id)
        for run_id, name in runs.items():
            differing = [key for key, value in outcome(server, run_id).items() if value != twins[name][key]]
            rewinds = server.events(run_id).count("rewound")
            print(f"{name}, rewound {rewinds} times: {differing or 'equal to its twin'}", flush=True)
            differences += [f"{name}: {key}" for key in differing]
    return differences


def _wait_for_training(server: Server, run_id: int) -> None:
    """Or most blows would land on processes that are still importing."""

    def is_under_way() -> bool:
        run = server.get(f"/runs/{run_id}")
        is_done = run["status"] in ("completed", "failed") or run["step"] >= run["config"]["total_steps"]
        return is_done or server.trainer(run_id) is not None

    until(is_under_way, "training to go on", _PATIENCE_SECONDS)


def chaos_server(folder: Path, database_url: str | None) -> Server:
    return Server(folder, database_url=database_url, heartbeat_timeout=5, max_crashes=1000)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=100, help="in all, shared between the databases")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--database", action="append", choices=["sqlite", "postgresql"])
    parser.add_argument("--workload", action="append", choices=list(WORKLOADS))
    options = parser.parse_args()
    databases = options.database or ["sqlite", "postgresql"]
    workloads = {name: WORKLOADS[name] for name in options.workload or WORKLOADS}
    rng, differences = random.Random(options.seed), []
    for index, kind in enumerate(databases):
        print(f"On {kind}:", flush=True)
        with ExitStack() as stack:
            url = stack.enter_context(Postgres()).new_database() if kind == "postgresql" else None
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = stack.enter_context(chaos_server(folder, url))
            differences += torment(server, workloads, (options.kills + index) // len(databases), rng)
    if differences:
        sys.exit(f"Runs differ from their twins: {differences}")
    print(f"After {options.kills} kills, every run equals its unbroken twin.")


if __name__ == "__main__":
    main()
