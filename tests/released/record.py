"""Record what a release stores, and what it reads back, so that later versions can be held to it.

Run it with the released commit's code first on PYTHONPATH: python -m tests.released.record version-1
"""

import json
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.released.reading import CODE, HERE, moments_of, q_values_after_more_training, read_back
from tests.support.server import Server
from tests.support.waiting import until

SHORT = {
    "env": "CartPole-v1",
    "device": "cpu",
    "precision": "float32",
    "total_steps": 600,
    "learning_starts": 100,
    "batch_size": 16,
    "metrics_every": 100,
    "optimizer": {"schedule": "constant"},
    "replay": {"capacity": 300},
    "evaluation": {"episodes": 2},
    "checkpoint": {"every": 300},
}
NARROW = SHORT | {"network": {"hidden": [8]}}
PONG = SHORT | {
    "env": "ALE/Pong-v5",
    "num_envs": 2,
    "network": {"conv": [{"channels": 4, "kernel": 8, "stride": 4}] * 2, "hidden": [16]},
    "replay": {"capacity": 100},
    "atari": {"max_frames": 500},
}
RUNS = {
    # Wide matrices and filters lie in memory in another order than their shapes suggest.
    "dense": SHORT | {"network": {"hidden": [64, 72]}, "replay": {"kind": "prioritized", "capacity": 300}},
    "table": SHORT | {"env": "FrozenLake-v1", "network": {"kind": "tabular"}},
    "pixels": PONG | {"optimizer": {"kind": "rmsprop", "schedule": "constant"}},
    "custom": SHORT | {"env": "Ramp-v0", "network": {"kind": "custom", "name": "wide"}},
}


def populate(server):
    ids = {name: server.start_run(**config, name=name) for name, config in RUNS.items()}
    ids["sticky"] = server.start_run(**PONG | {"atari": {"max_frames": 500, "sticky_actions": 0.25}})
    ids["to fork"] = server.start_run(**NARROW, name="to fork")
    for parent, name, total_steps in [("to fork", "fork", 900), ("fork", "fork of a fork", 1200)]:
        last = server.last_checkpoint(server.wait_for(ids[parent], "completed")["id"])
        fork = server.post(f"/checkpoints/{last['id']}/fork", {"name": name, "total_steps": total_steps})
        ids[name] = fork["id"]

    endless = {"total_steps": 10**6, "metrics_every": 500, "checkpoint": {"every": 1000}}
    ids["paused"] = server.wait_for(server.start_run(**NARROW | endless, name="paused"), step=1000)["id"]
    server.post(f"/runs/{ids['paused']}/pause")
    server.wait_for(ids["paused"], "paused")
    pinned = server.items(f"/runs/{ids['paused']}/checkpoints")[1]
    server.call("PATCH", f"/checkpoints/{pinned['id']}", {"pinned": True})
    server.call("PATCH", f"/runs/{ids['paused']}", {"notes": "Paused for the night. ε ↓", "tags": ["kept"]})

    experiments = {
        "rates": {"base": NARROW, "grid": {"optimizer.lr": [0.001, 0.01]}, "seeds": 2},
        "pong": {"base": PONG, "variants": {"short": {"total_steps": 200}}, "seeds": 1},
    }
    started = {name: server.post("/experiments", body | {"name": name}) for name, body in experiments.items()}
    until(lambda: not server.items("/runs", status=["queued", "running"]), timeout=600)
    for run in server.items("/runs"):
        path = f"/runs/{run['id']}/evaluations"
        until(lambda path=path: all(each["status"] == "completed" for each in server.items(path)))
    return ids, {name: experiment["id"] for name, experiment in started.items()}


def record(folder, scratch):
    folder.mkdir()
    with Server(scratch, "--import", CODE) as server:
        ids, experiments = populate(server)
        expected = {"ids": ids, "experiments": experiments, "moments": {}, "trained_on": {}}
        expected["runs"] = {run["id"]: read_back(server, run["id"]) for run in server.items("/runs")}
        for name in [*RUNS, "paused", "fork"]:
            archive = server.api.get(f"/runs/{ids[name]}/export").raise_for_status().content
            (folder / f"{name}.zip").write_bytes(archive)
            expected["moments"][name] = moments_of(folder / f"{name}.zip")
        for name in RUNS:
            agent = server.api.get(f"/checkpoints/{server.last_checkpoint(ids[name])['id']}/export")
            (folder / f"{name}.safetensors").write_bytes(agent.raise_for_status().content)

        with closing(sqlite3.connect(server.data_dir / "qscope.db")) as database:
            database.execute("VACUUM INTO ?", [str(scratch / "copy.db")])
        with zipfile.ZipFile(folder / "database.zip", "w", zipfile.ZIP_DEFLATED) as bundle:
            bundle.write(scratch / "copy.db", "qscope.db")

        for name in [*RUNS, "paused"]:
            expected["trained_on"][name] = q_values_after_more_training(server, ids[name])
    (folder / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(HERE / sys.argv[1], Path(scratch))
