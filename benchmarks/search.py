"""Whether a search rescues a poor start, and what pruning saves."""

import time
from collections.abc import Iterator

from benchmarks.contenders import serving
from benchmarks.racing import Row, Wanted
from qscope.analysis.figures import figure
from qscope.client import Client

STEPS = {"Pendulum-v1": 8000, "CartPole-v1": 8000, "Acrobot-v1": 10_000}
SPACE = {
    "optimizer.lr": {"low": 1e-5, "high": 1e-2, "log": True},
    "n_step": [1, 3, 5],
    "target.every": {"low": 25, "high": 800, "log": True},
}
# Periodic evaluations have no part in a search, and would cost more than such short runs do.
POOR_START = {"optimizer.lr": 1e-5, "evaluation.episodes": 0}


def from_a_poor_start(wanted: Wanted) -> Iterator[Row]:
    with serving() as server, Client(server.url, server.token) as client:
        for env in filter(wanted, STEPS):
            base = {"env": env, "total_steps": STEPS[env], **POOR_START}
            began = time.perf_counter()
            experiment = client.start_experiment(name=env, base=base, search={"trials": 20, "space": SPACE})
            summary = experiment.wait().summary()
            search, seconds = summary.search, time.perf_counter() - began
            pruned = sum(trial.state == "pruned" for trial in search.trials)
            interval = " to ".join(map(figure, search.difference.interval or ()))
            yield Row(
                f"{env}, {pruned} of {len(search.trials)} trials pruned, "
                f"{1 - search.steps / search.full_steps:.0%} of steps saved, {seconds:.0f} s",
                f"{figure(search.best.mean)} on fresh seeds, {figure(search.best.score)} as a trial",
                f"the start {figure(summary.variants['start'].mean)}",
                f"{search.outcome} by {figure(search.difference.value)} ({interval})",
            )
