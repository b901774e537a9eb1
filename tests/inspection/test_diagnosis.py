"""Each diagnosis, on a real run that is broken in that way."""

import pytest

from qscope.config.merging import merge
from qscope.learning.planning import plan_fork
from tests.inspection.diagnosing import BASE, diagnose, finish, warnings

RUNAWAY = {
    "target": {"kind": "none"},
    "optimizer": {"lr": 0.1},
    "loss": "huber",
    "network": {"hidden": [64, 64]},
}
BROKEN = {
    "diverging": RUNAWAY,
    "exploding_gradients": {"optimizer": {"kind": "sgd", "lr": 10}},
    "vanishing_gradients": {
        "network": {"hidden": [16] * 8, "activation": "sigmoid"},
        "optimizer": {"kind": "sgd"},
    },
    "dead_units": {"network": {"hidden": [32, 32]}, "optimizer": {"lr": 2}, "loss": "huber"},
    "one_action": {"network": {"init": "zeros"}},
    "overestimation": {
        "env": "Casino-v0",
        "network": {"kind": "tabular"},
        "optimizer": {"lr": 0.3},
        "exploration": {"end": 1},
        "evaluation": {"episodes": 300, "epsilon": 0},
    },
    "no_reward": {"env": "MountainCar-v0"},
    "narrow_range": {"head": {"kind": "categorical", "low": -2, "high": 2}, "optimizer": {"lr": 0.01}},
    "not_started": {"learning_starts": 5000},
}


@pytest.mark.parametrize("kind", BROKEN)
def test_a_broken_run_is_diagnosed_and_offered_a_remedy_that_can_run(kind):
    config, found = diagnose(merge(BASE, BROKEN[kind]))
    remedy = found[kind].remedy
    if remedy.checkpoint_id:
        assert plan_fork(config, remedy.step, remedy.changes).config != config
    if kind not in ("one_action", "overestimation", "not_started"):
        assert kind not in diagnose(merge(config.model_dump(), remedy.changes))[1]


def test_an_agent_that_is_wrecked_after_its_peak_has_forgotten(server):
    changes = {"env": "FrozenLake-v1", "env_kwargs": {"desc": ["SFF", "FHF", "FFG"], "is_slippery": False}}
    changes |= {"gamma": 0.8, "optimizer": {"lr": 0.01}, "evaluation": {"epsilon": 0}}
    learned = finish(server, server.start_run(**merge(BASE, changes)))
    diagnosis = server.get(f"/runs/{learned}/diagnosis")
    assert (diagnosis["findings"], len(diagnosis["clear"])) == ([], 14)
    assert server.api.post(f"/runs/{learned}/diagnosis/forgetting/fork").status_code == 409
    first = server.items(f"/runs/{learned}/checkpoints")[0]["id"]
    (note,) = server.get(f"/runs/{learned}/diagnosis", checkpoint=first)["findings"]
    assert (note["kind"], note["severity"]) == ("not_started", "note")

    wrecking = {"total_steps": 3000, "optimizer": {"lr": 100}}
    fork = server.post(f"/checkpoints/{server.last_checkpoint(learned)['id']}/fork", wrecking)
    assert "forgetting" in warnings(server, finish(server, fork["id"]))
    remedied = server.post(f"/runs/{fork['id']}/diagnosis/forgetting/fork")
    assert (remedied["parent"]["step"], remedied["config"]["optimizer"]["lr"]) == (2000, 0.001)
    server.call("DELETE", f"/runs/{remedied['id']}")


def test_a_remedy_that_the_weights_do_not_fit_starts_afresh(server):
    broken = finish(server, server.start_run(**merge(BASE, BROKEN["one_action"], {"total_steps": 1000})))
    remedied = server.post(f"/runs/{broken}/diagnosis/dead_units/fork")
    assert (remedied["parent"], remedied["config"]["network"]["init"]) == (None, "uniform")
    server.call("DELETE", f"/runs/{remedied['id']}")


def test_the_server_reads_every_metric_that_a_detector_goes_by(server):
    narrow = finish(server, server.start_run(**merge(BASE, BROKEN["narrow_range"])))
    assert "narrow_range" in warnings(server, narrow)


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize(
    "env", ["CartPole-v1", "FrozenLake-v1", "Acrobot-v1", "MountainCar-v0", "CliffWalking-v1", "Taxi-v4"]
)
def test_a_healthy_quick_run_raises_no_warning_at_any_checkpoint(server, env):
    run_id = finish(server, server.start_run(env=env, device="cpu"))
    for checkpoint in server.items(f"/runs/{run_id}/checkpoints"):
        assert warnings(server, run_id, checkpoint=checkpoint["id"]) == [], checkpoint["step"]


def test_values_still_falling_toward_their_costs_are_not_called_overestimation():
    slow = {"env": "Pendulum-v1", "optimizer": {"lr": 3e-5}, "evaluation": {"episodes": 1}}
    assert "overestimation" not in diagnose(merge(BASE, slow))[1]
