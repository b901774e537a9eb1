import pytest

from qscope.config.limits import MAX_EVALUATION_EPISODES
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL, faulty

ASKED = {
    "name": "double",
    "base": SMALL,
    "variants": {"single": {}, "double": {"double": True}},
    "seeds": [3, 1],
}


def settled(server, experiment):
    path = f"/experiments/{experiment['id']}/summary"
    return until(lambda: (summary := server.get(path))["settled"] and summary, "the experiment to end")


@pytest.mark.parametrize(
    ("changes", "where", "cause"),
    [
        ({"variants": {"good": {}, "bad": {"gama": 1}}}, ["variants", "bad", "gama"], "gamma"),
        ({"base": SMALL | {"gamma": 2}}, ["base", "gamma"], "1"),
        ({"variants": {"a": {"seed": 1}}}, ["variants", "a", "seed"], "seeds"),
        ({"variants": {}}, ["variants"], "at least 1"),
        ({"seeds": [1, 1]}, ["seeds", "list"], "must differ"),
        ({"seeds": 501}, [], "1,002 runs"),
        ({"grid": {"optimizer.lr": [0.1, -1]}}, ["grid", "optimizer", "lr"], "greater than 0"),
        ({"grid": {"env": ["CartPole-v1", "Cartpol"]}}, ["grid", "env"], "did you mean"),
        ({"grid": {"seed": [1, 2]}}, ["grid", "seed"], "seeds"),
        ({"grid": {f"key{index}": list(range(100)) for index in range(20)}}, [], "the limit is 100"),
        ({"grids": {}}, ["grids"], "did you mean 'grid'"),
    ],
)
def test_a_bad_experiment_creates_nothing(server, changes, where, cause):
    before = server.get("/runs")["total"], server.get("/experiments")["total"]
    response = server.api.post("/experiments", json=ASKED | changes)
    problem = response.json()["detail"][0]
    assert (response.status_code, problem["loc"]) == (422, ["body", *where])
    assert cause in problem["msg"]
    assert (server.get("/runs")["total"], server.get("/experiments")["total"]) == before


def test_a_grid_may_be_written_as_yaml(server):
    text = (
        "name: sweep\nbase: {total_steps: 100}\ngrid:\n  env: [CartPole-v1, Acrobot-v1]\n  gamma: [9e-1, 1]"
    )
    preview = server.api.post("/experiments/preview", content=text).json()
    assert (preview["runs"], preview["steps"]) == (20, 2000)
    assert preview["variants"][:2] == ["CartPole-v1 · gamma=0.9", "CartPole-v1 · gamma=1"]
    refusal = server.api.post("/experiments", content="name: [unclosed")
    assert (refusal.status_code, refusal.json()["detail"][0]["msg"][:6]) == (422, "line 1")


def test_an_experiment_is_queued_seed_by_seed_and_compared(server):
    claim = {"question": "Better?", "variant": "double", "against": "single"}
    experiment = server.post("/experiments", ASKED | {"claims": [claim]})
    path = f"/experiments/{experiment['id']}"
    order = [(run["config"]["seed"], run["variant"], run["config"]["double"]) for run in experiment["runs"]]
    assert order == [(3, "single", False), (3, "double", True), (1, "single", False), (1, "double", True)]
    first, second, third, fourth = (run["id"] for run in experiment["runs"])
    server.call("DELETE", f"/runs/{fourth}")
    summary = settled(server, experiment)

    scores = [server.get(f"/runs/{run_id}")["final_score"] for run_id in (first, second, third)]
    single, double = summary["variants"].values()
    assert (single["scores"], single["seeds"]) == (scores[::2], [3, 1])
    assert single["mean"] == pytest.approx(sum(scores[::2]) / 2)
    assert (single["interval"] is None) == (scores[0] == scores[2])
    assert (double["iqm"], double["interval"], double["deleted"]) == (scores[1], None, [1])
    assert summary["differences"] == {"double": {"single": False, "double": True}}
    assert [note.partition(":")[0] for note in summary["notes"]] == ["Too few seeds", "Deleted"]
    assert server.get(f"{path}/verdict")["findings"][0]["outcome"] == "too_few"

    # With one span for each stored point, the mean curve is the mean of the runs' own.
    curve = server.get(f"{path}/curves/q_value", points=40, seeds=True)["variants"]["single"]
    own = [server.get(f"/runs/{run_id}/metrics/q_value")["mean"] for run_id in (first, third)]
    assert (curve["x"][-1], curve["count"][-1], curve["count"][0]) == (2000, 2, 0)
    assert curve["mean"][-len(own[0]) :] == pytest.approx([(a + b) / 2 for a, b in zip(*own, strict=True)])
    timed = server.get(f"{path}/curves/q_value", x="seconds")["variants"]["double"]
    assert timed["x"][-1] == pytest.approx(server.get(f"/runs/{second}")["train_seconds"], rel=0.2)
    assert server.api.get(f"{path}/curves/q_valeu").status_code == 404

    selected = server.get("/comparison/summary", run=[first, second, third, first])
    assert [variant["scores"] for variant in selected["variants"].values()] == [scores[::2], scores[1:2]]
    assert server.get("/comparison/curves/q_value", run=[first, third], points=40, seeds=True)[
        "variants"
    ] == {"single": curve}

    # No seed leaves the mean early, by step or by time, though their last episodes end at different steps.
    for axis in ("step", "seconds"):
        for name in ("episode_return", "eval_return"):
            counts = server.get(f"{path}/curves/{name}", x=axis, points=200)["variants"]["single"]["count"]
            assert set(counts) - {0} == {2}, (name, axis)

    partly_deleted = server.get("/comparison/summary", run=[first, fourth])
    assert partly_deleted["notes"][0] == f"Left out: run {fourth}, deleted or never made."
    assert server.get("/comparison/curves/q_value", run=[first, fourth])["variants"].keys() == {"single"}
    assert server.api.get("/comparison/summary", params={"run": fourth}).status_code == 404

    server.post(f"/runs/{first}/extend", {"total_steps": 2100})
    assert server.get(f"{path}/summary")["differences"]["total_steps"] == {
        "single": 2000,
        "double": 2000,
        "single · total_steps=2100": 2100,
    }

    for run_id in (first, second, third):
        server.call("DELETE", f"/runs/{run_id}")
    assert server.api.get(path).status_code == 404


def test_a_verdict_on_final_scores_does_not_wait_for_periodic_evaluations(server):
    # The most episodes that an evaluation may have, at each of a hundred checkpoints.
    busy = {
        "total_steps": 300,
        "evaluation": {"episodes": MAX_EVALUATION_EPISODES},
        "checkpoint": {"every": 3},
    }
    claim = {"question": "Above nothing?", "variant": "base", "against": 0}
    claims = [claim, claim | {"metric": "loss"}, claim | {"metric": "eval_return"}]
    experiment = server.post(
        "/experiments", {"name": "busy", "base": SMALL | busy, "seeds": 1, "claims": claims}
    )
    server.wait_for(experiment["runs"][0]["id"], "completed")
    verdict = server.get(f"/experiments/{experiment['id']}/verdict")
    server.call("DELETE", f"/experiments/{experiment['id']}")
    standing = [(each["settled"], len(each["sides"][0]["values"])) for each in verdict["findings"]]
    assert (standing, verdict["settled"]) == ([(True, 1), (True, 1), (False, 0)], False)


def test_failed_and_diverged_seeds_are_counted(server):
    variants = {"broken": faulty("raise", at=300), "wild": {"optimizer": {"kind": "sgd", "lr": 1000}}}
    experiment = server.post("/experiments", ASKED | {"variants": variants, "seeds": 1})
    summary = settled(server, experiment)
    broken, wild = summary["variants"].values()
    assert (broken["failed"], broken["scores"], wild["diverged"], wild["seeds"]) == ([0], [], [0], [0])
    assert "1 of 1 seeds of broken" in summary["notes"][2]
    curves = server.get(f"/experiments/{experiment['id']}/curves/loss")["variants"]
    assert [curve["endings"][0]["cause"] for curve in curves.values()] == ["failed", "diverged"]
    server.call("DELETE", f"/experiments/{experiment['id']}")


def test_an_experiment_is_controlled_as_a_whole(server):
    cores = server.get("/system")["cores"]
    experiment = server.post("/experiments", {"name": "crowd", "base": ENDLESS, "seeds": cores})
    path = f"/experiments/{experiment['id']}"
    assert server.api.post(f"{path}/seeds", json={"seeds": [0]}).status_code == 422
    assert server.api.post(f"{path}/seeds", json={"seeds": 1000}).status_code == 422
    grown = server.post(f"{path}/seeds", {"seeds": 1})
    first, last = grown["runs"][0]["id"], grown["runs"][-1]["id"]
    assert grown["seeds"] == list(range(cores + 1))
    server.wait_for(first, step=100)

    assert server.post(f"{path}/pause")["statuses"] == {"paused": cores + 1}
    assert server.post(f"{path}/seeds", {"seeds": 1})["statuses"] == {"paused": cores + 2}
    assert server.post(f"{path}/resume")["runs"][-1]["status"] == "queued"
    assert server.post(f"{path}/stop")["statuses"] == {"stopped": cores + 2}

    # The run that never left the queue ends on its untrained weights, which say nothing of the variant.
    variant = settled(server, experiment)["variants"]["base"]
    [final] = [each for each in server.items(f"/runs/{last}/evaluations") if each["purpose"] == "final"]
    assert (final["step"], final["status"]) == (0, "completed")
    assert final["mean"] == server.get(f"/runs/{last}")["final_score"]
    assert (0 in variant["seeds"], cores in variant["unscored"]) == (True, True)
    server.post(f"/runs/{last}/resume")
    server.wait_for(last, step=100)

    server.call("DELETE", path)
    assert [server.api.get(each).status_code for each in (path, f"/runs/{first}", f"/runs/{last}")] == [
        404
    ] * 3
