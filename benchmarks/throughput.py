"""Steps a second at equal settings, in steady state. Contenders alternate, and each figure is a median."""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.contenders import CORES, resolved, serving, watch_training
from benchmarks.crowd import DASHBOARD, EVERYTHING, crowded
from benchmarks.racing import PLAIN, PONG, QUANTILES, Row, Wanted, medians, peer_speed, speed_row, timed_from
from qscope.config.merging import merge
from tests.support.server import Json, Server

# Each run lasts long enough that a spare worker's start-up does not colour it.
CARTPOLE = PLAIN | {
    "env": "CartPole-v1",
    "total_steps": 150_000,
    "checkpoint": {"every": 25_000},
    "metrics_every": 500,
}
CARTPOLE_ZOO = CARTPOLE | {
    "total_steps": 40_000,
    "metrics_every": 50,
    "batch_size": 64,
    "learning_starts": 1000,
    "train_every": 256,
    "gradient_steps": 128,
    "network": {"hidden": [256, 256]},
    "optimizer": {"lr": 2.3e-3},
    "replay": {"capacity": 100_000},
    "target": {"every": 10},
    "exploration": {"end": 0.04, "steps": 8000},
}
# Checkpoints are scored as by default in so short a run, so one evaluation falls inside the timed steps.
QBERT = PLAIN | {
    "env": "ALE/Qbert-v5",
    "total_steps": 8000,
    "learning_starts": 2000,
    "replay": PONG["replay"],
}
PRIORITIZED = {"replay": {"kind": "prioritized"}}
PEER_NAMES = {"sb3": "SB3", "sbx": "SBX"}


def qscope_speed(server: Server, request: Json, view: str = "play") -> float:
    run_id, viewer = watch_training(server, request, view)
    server.call("DELETE", f"/runs/{run_id}")
    time.sleep(3)  # a new warm spare is importing, and would slow whoever runs next
    return viewer.steps_per_second(timed_from(resolved(server, request)))


def race(server: Server, workloads: dict[str, Json], libraries: tuple[str, ...] = ("sb3",)) -> Iterator[Row]:
    """Each workload against peers that run the first one, at their best thread count."""
    config = resolved(server, next(iter(workloads.values())))
    contenders = {name: partial(qscope_speed, server, request) for name, request in workloads.items()}
    for library in libraries:
        counts = {1, min(CORES, 8)} if library == "sb3" else {CORES}  # JAX takes every core by itself
        learning = config["total_steps"] - config["learning_starts"]
        trial = config | {"total_steps": config["learning_starts"] + learning // 3}
        best = max(counts, key=partial(peer_speed, library, trial)) if len(counts) > 1 else CORES
        contenders[library] = partial(peer_speed, library, config, best)
    speeds = medians(contenders)
    for name in workloads:
        for library in libraries:
            yield speed_row(name, speeds[name], PEER_NAMES[library], speeds[library])


def _races(races: list[tuple[dict[str, Json], tuple[str, ...]]], wanted: Wanted) -> Iterator[Row]:
    with serving() as server:
        for workloads, libraries in races:
            if any(map(wanted, workloads)):
                yield from race(server, workloads, libraries)


def beside_peers(wanted: Wanted) -> Iterator[Row]:
    pong = {"Pong, `plain`, float32": PONG, "Pong, `plain`, `precision: auto`": PONG | {"precision": "auto"}}
    races = [
        ({"CartPole, `plain`": CARTPOLE, "with 16 environments": CARTPOLE | {"num_envs": 16}}, ("sb3",)),
        ({"CartPole, Zoo's settings": CARTPOLE_ZOO}, ("sb3", "sbx")),
        (pong, ("sb3",)),
        ({"Qbert, `plain`, float32, with evaluations": QBERT}, ("sb3",)),
        ({"CartPole, 200 quantiles": CARTPOLE | QUANTILES | {"total_steps": 24_000}}, ("sb3",)),
        ({"Pong, 200 quantiles, float32": PONG | QUANTILES}, ("sb3",)),
    ]
    return _races(races, wanted)


def on_untuned_settings(wanted: Wanted) -> Iterator[Row]:
    """The variants of CartPole race a peer that runs CartPole `plain`, as it has no such settings."""
    variants = {
        "CartPole, `plain`": {},
        "with tanh": {"network": {"activation": "tanh"}},
        "with soft targets": {"target": {"kind": "soft"}},
        "with RMSProp": {"optimizer": {"kind": "rmsprop"}},
    }
    races = [
        {"Acrobot, `plain`": CARTPOLE | {"env": "Acrobot-v1", "total_steps": 120_000}},
        {"LunarLander, `plain`": CARTPOLE | {"env": "LunarLander-v3", "total_steps": 120_000}},
        {"Breakout, `plain`, float32": PONG | {"env": "ALE/Breakout-v5"}},
        {name: merge(CARTPOLE, changes) for name, changes in variants.items()},
    ]
    return _races([(workloads, ("sb3",)) for workloads in races], wanted)


def overheads(wanted: Wanted) -> Iterator[Row]:
    """What a feature costs, against the same run without it."""
    pong = {"env": "ALE/Pong-v5", "total_steps": 10_000, "learning_starts": 2000} | {
        key: PONG[key] for key in ("checkpoint", "evaluation")
    }
    pairs = {
        "Prioritised replay, CartPole `plain`": ((merge(CARTPOLE, PRIORITIZED), "none"), (CARTPOLE, "none")),
        "Prioritised replay, Pong `plain`": ((merge(PONG, PRIORITIZED), "none"), (PONG, "none")),
        "One viewer, CartPole `plain`": ((CARTPOLE, "play"), (CARTPOLE, "none")),
        "One viewer of training, CartPole `plain`": ((CARTPOLE, "train"), (CARTPOLE, "none")),
        "One viewer, Pong `quick`": ((pong, "play"), (pong, "none")),
    }
    crowds = {
        "50 dashboards, CartPole `plain`": (CARTPOLE, DASHBOARD),
        "50 dashboards, Pong `quick`": (pong, DASHBOARD),
        "50 viewers of every episode, CartPole `plain`": (CARTPOLE, EVERYTHING),
    }
    with serving() as server:
        for name in filter(wanted, pairs):
            sides = zip(("with", "without"), pairs[name], strict=True)
            speeds = medians({side: partial(qscope_speed, server, *arguments) for side, arguments in sides})
            ours, base = speeds["with"], speeds["without"]
            yield Row(name, f"{ours:,.0f} steps/s", f"without: {base:,.0f}", f"{ours / base - 1:+.0%}")
        for name in filter(wanted, crowds):
            time.sleep(3)
            yield crowded(server, name, *crowds[name])
