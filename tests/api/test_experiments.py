import pytest

from qscope.analysis.seeds import interquartile_mean, mean_interval
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL

ASKED = {
    "name": "double",
    "base": SMALL,
    "variants": {"single": {}, "double": {"double": True}},
    "seeds": [3, 1],
}


def test_tied_scores_all_count_and_the_interval_is_students():
    # s = √(128000 / 4) = 178.9, so the margin is t(0.975, 4) · s / √5 = 2.776 · 80.
    scores = [500, 500, 500, 500, 100]
    assert mean_interval(scores) == pytest.approx((420 - 222.1, 420 + 222.1), abs=0.05)
    assert interquartile_mean(scores) == 500
    assert mean_interval([500, 500]) == (500, 500)
    assert mean_interval([500]) is None


@pytest.mark.parametrize(
    ("changes", "where"),
    [
        ({"variants": {"good": {}, "bad": {"gama": 1}}}, ["variants", "bad", "gama"]),
        ({"base": SMALL | {"gamma": 2}}, ["base", "gamma"]),
        ({"variants": {"a": {"seed": 1}}}, ["variants", "a", "seed"]),
        ({"variants": {}}, ["variants"]),
        ({"seeds": [1, 1]}, []),
        ({"seeds": list(range(501))}, []),
    ],
)
def test_a_bad_experiment_creates_nothing(server, changes, where):
    before = server.get("/runs")["total"], server.get("/experiments")["total"]
    response = server.api.post("/experiments", json=ASKED | changes)
    assert (response.status_code, response.json()["detail"][0]["loc"]) == (422, ["body", *where])
    assert (server.get("/runs")["total"], server.get("/experiments")["total"]) == before


def test_an_experiment_is_queued_seed_by_seed_and_summarised(server):
    experiment = server.post("/experiments", ASKED)
    order = [(run["config"]["seed"], run["variant"], run["config"]["double"]) for run in experiment["runs"]]
    assert order == [(3, "single", False), (3, "double", True), (1, "single", False), (1, "double", True)]
    first, second, third, fourth = (run["id"] for run in experiment["runs"])
    server.post(f"/runs/{fourth}/pause")
    scores = [server.wait_for(run_id, "completed")["final_score"] for run_id in (first, second, third)]

    summary = server.get(f"/experiments/{experiment['id']}/summary")["variants"]
    assert (summary["single"]["scores"], summary["single"]["seeds"]) == (scores[::2], [3, 1])
    assert sum(summary["single"]["interval"]) / 2 == pytest.approx(summary["single"]["mean"])
    assert (summary["double"]["iqm"], summary["double"]["interval"], summary["double"]["unscored"]) == (
        scores[1],
        None,
        [1],
    )
    assert server.get("/runs", experiment_id=experiment["id"])["total"] == 4

    for run in experiment["runs"]:
        server.call("DELETE", f"/runs/{run['id']}")
    assert server.api.get(f"/experiments/{experiment['id']}").status_code == 404


def test_a_run_stopped_in_the_queue_ends_on_its_untrained_weights(server):
    seeds = list(range(server.get("/system")["cores"] + 1))
    asked = {"name": "crowd", "base": ENDLESS, "variants": {"only": {}}, "seeds": seeds}
    runs = server.post("/experiments", asked)["runs"]
    stopped = server.post(f"/runs/{runs[-1]['id']}/stop")
    for run in runs[:-1]:
        server.call("DELETE", f"/runs/{run['id']}")
    assert (stopped["status"], stopped["step"], server.last_checkpoint(stopped["id"])["step"]) == (
        "stopped",
        0,
        0,
    )
    assert until(lambda: server.get(f"/runs/{stopped['id']}")["final_score"]) > 0
    server.post(f"/runs/{stopped['id']}/resume")
    server.wait_for(stopped["id"], step=100)
    server.call("DELETE", f"/runs/{stopped['id']}")
