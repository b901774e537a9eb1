"""Searches on a real server. Faulty-v0 pays 1 for one of its two actions, so the best score is 10."""

import json

import httpx
import pytest
from typer.testing import CliRunner

from qscope.cli import app
from qscope.client import ApiError, Client
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL, faulty

SECRET = "/no/sk-hunter2"
TINY = {
    "total_steps": 400,
    "learning_starts": 32,
    "evaluation": {"episodes": 0},
    "checkpoint": {"every": 100},
}
BASE = faulty("none", at=10**6) | TINY | {"exploration": {"steps": 50}, "optimizer": {"lr": 1e-9}}
RATES = {"optimizer.lr": {"low": 1e-4, "high": 0.1, "log": True}}


@pytest.fixture
def client(server):
    before = {each["id"] for each in server.items("/experiments")}
    with Client(server.url, server.token) as connected:
        yield connected
    for each in server.items("/experiments"):
        if each["id"] not in before:
            server.call("DELETE", f"/experiments/{each['id']}")


def test_a_file_is_searched_and_its_winner_run_on_fresh_seeds(server, client, tmp_path):
    space = RATES | {"env_kwargs.once": [SECRET, f"{SECRET}/too"], "network.hidden": [[8], [8, 8]]}
    space["exploration.end"] = {"low": 0, "high": 1}  # so that training scores differ
    (path := tmp_path / "rates.yaml").write_text(
        json.dumps({"base": BASE, "search": {"trials": 5, "space": space}, "seeds": 2})
    )
    result = CliRunner().invoke(app, ["experiment", str(path), "--url", server.link])
    assert result.exit_code == 0, result.output
    experiment = client.experiment(server.items("/experiments")[0]["id"])
    summary = experiment.summary()
    search, best = summary.search, summary.search.best
    assert f"The best is trial {best.trial}" in result.stdout
    assert summary.settled and best.settled
    assert experiment.trials()["number"] == [1, 2, 3, 4, 5]
    assert best.score == max(trial.score for trial in search.trials if trial.state == "completed")

    runs = [run.info for run in experiment.runs]
    fresh = [run for run in runs if run.variant == "best"]
    assert {(run.variant, run.config.seed) for run in runs} == {
        (None, 10_000), ("start", 0), ("start", 1), ("best", 0), ("best", 1)
    }  # fmt: skip
    assert best.mean == pytest.approx(sum(run.final_score for run in fresh) / 2)
    assert {run.config.optimizer.lr for run in fresh} == {best.changes["optimizer.lr"]}
    assert {run.config.optimizer.lr for run in runs if run.variant == "start"} == {1e-9}
    listed = server.items("/runs", experiment_id=experiment.id, pruned=False)
    assert 0 < len(runs) - len(listed) == sum(trial.state == "pruned" for trial in search.trials)

    trained = experiment.train_best()
    assert trained.info.config == fresh[0].config.model_copy(update={"name": trained.info.name, "seed": 2})
    trained.delete()
    more = server.post(f"/experiments/{experiment.id}/seeds", {"seeds": 1})["runs"][len(runs) :]
    assert [(run["variant"], run["config"]["seed"]) for run in more] == [("start", 2), ("best", 2)]

    audience = {"Authorization": f"Bearer {server.post('/audience')['token']}"}
    for route in (
        "/experiments",
        f"/experiments/{experiment.id}",
        f"/experiments/{experiment.id}/summary",
        "/runs",
    ):
        assert SECRET in server.api.get(route).text
        answer = httpx.get(f"{server.url}/api{route}", headers=audience, trust_env=False).raise_for_status()
        assert SECRET not in answer.text
        assert str(best.changes["optimizer.lr"]) in answer.text
    server.call("DELETE", "/audience")


@pytest.mark.parametrize(
    ("space", "field", "cause"),
    [
        ({"n_step": [1, 3], "optimizer.lrr": [0.1]}, "optimizer.lrr", "did you mean 'lr'?"),
        ({"n_step": [1, 3], "gamma": {"low": 0.5, "high": 2}}, "gamma", "less than or equal to 1, not 2"),
        ({"n_step": {"low": 1.5, "high": 4}}, "n_step", "should be a valid integer"),
        ({"double": {"low": 0, "high": 1}}, "double", "takes no range of numbers"),
        ({"env_processes": [0, 4], "num_envs": [1, 2]}, "env_processes", "more than num_envs"),
    ],
)
def test_a_space_that_the_config_refuses_creates_nothing(server, client, space, field, cause):
    before = server.get("/experiments")["total"], server.get("/runs")["total"]
    with pytest.raises(ApiError) as refusal:
        client.start_experiment(name="bad", base=BASE, search={"space": space})
    [problem] = refusal.value.problems
    assert problem.field == f"search.space.{field}"
    assert cause in problem.cause
    assert (server.get("/experiments")["total"], server.get("/runs")["total"]) == before


def test_a_small_space_is_used_up_and_failed_trials_leave_no_winner(client):
    """Of its four points, one has more processes than environments."""
    space = {"num_envs": [1, 2], "env_processes": [0, 2]}
    base = BASE | {"env_kwargs": {"fault": "raise", "at": 40}}
    experiment = client.start_experiment(
        name="jammed", base=base, search={"trials": 30, "space": space}
    ).wait(120)
    summary = experiment.summary()
    points = sorted((*trial.changes.values(), trial.state) for trial in summary.search.trials)
    assert points == [(1, 0, "failed"), (2, 0, "failed"), (2, 2, "failed")]
    assert (summary.settled, summary.search.best, summary.variants) == (True, None, {})
    assert "after 3 of 30 trials" in summary.notes[0]
    with pytest.raises(ApiError, match="no trial has reached a score"):
        experiment.train_best()


def test_a_search_follows_its_controls(server, client):
    run = client.start(ENDLESS).stop()
    experiment = client.tune(run.id, trials=500)
    assert run.info.config.seed not in experiment.info.seeds
    run.delete()

    def started():
        return experiment.refresh().info.search.started

    slots = max(2, server.get("/system")["cores"])
    until(lambda: started() == slots)
    experiment.runs[0].delete()
    until(lambda: started() == slots + 1, "a trial in place of the deleted one")
    assert experiment.pause().wait(60).info.statuses == {"paused": slots}
    assert not experiment.summary().settled
    assert experiment.stop().wait(60).info.statuses == {"stopped": slots}
    assert "was stopped" in experiment.summary().search.verdict
    assert (experiment.resume().info.search.status, started()) == ("searching", slots + 1)


def test_no_trial_starts_once_the_minutes_are_spent(client):
    search = {"minutes": 0.005, "space": RATES}
    experiment = client.start_experiment(name="brief", base=BASE, search=search, seeds=1).wait(120)
    state = experiment.info.search
    assert (state.status, state.seconds >= 0.3) == ("finished", True)
    assert experiment.summary().search.best.settled


@pytest.mark.slow
def test_a_search_survives_its_server_being_killed(tmp_path, database_url):
    asked = {
        "name": "killed",
        "base": SMALL | {"evaluation": {"episodes": 0}},
        "search": {"trials": 6, "space": RATES},
    }
    with Server(tmp_path, database_url=database_url, cores=2) as server:
        path = f"/experiments/{server.post('/experiments', asked | {'seeds': 2})['id']}"
        for moment in (lambda state: state["started"] >= 4, lambda state: state["winner"]):
            until(lambda moment=moment: moment(server.get(path)["search"]))
            server.kill()
            server.start()
        until(lambda: server.get(f"{path}/summary")["settled"])
        summary = server.get(f"{path}/summary")
        with Client(server.url, server.token) as client:
            pruned = next(run for run in client.runs() if run.info.pruned)
            assert [each.full for each in pruned.checkpoints()] == [False]
            assert client.import_run(pruned.export(tmp_path / "pruned.zip")).info.step == pruned.info.step
    assert [trial["number"] for trial in summary["search"]["trials"]] == [1, 2, 3, 4, 5, 6]
    assert {trial["state"] for trial in summary["search"]["trials"]} == {"completed", "pruned"}
    assert [variant["seeds"] for variant in summary["variants"].values()] == [[0, 1], [0, 1]]
