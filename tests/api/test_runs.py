import pytest

from tests.support.server import strict_json
from tests.support.waiting import until
from tests.support.workloads import SMALL, faulty

CONTRACT_METRICS = {
    "episode_return",
    "td_error",
    "loss",
    "q_value",
    "epsilon",
    "grad_norm",
    "steps_per_second",
}


def test_a_completed_run_has_its_record(server, completed):
    run = server.get(f"/runs/{completed}")
    assert (run["step"], run["actions"], run["error"]) == (2000, ["push left", "push right"], None)
    assert run["config"]["optimizer"]["decay_steps"] == 2000  # fully resolved
    assert server.events(completed)[:3] == ["created", "started", "completed"]

    names = {metric["name"] for metric in server.get(f"/runs/{completed}/metrics")}
    assert names >= CONTRACT_METRICS | {"eval_return", "predicted_q", "actual_return"}
    whole, few = (server.get(f"/runs/{completed}/metrics/td_error", points=n) for n in (1000, 4))
    assert (len(few["step"]), few["step"][-1], max(few["max"])) == (4, 2000, max(whole["max"]))
    assert server.get(f"/runs/{completed}/metrics/td_error", start=500, end=600)["step"] == [500, 550, 600]

    episodes = server.items(f"/runs/{completed}/episodes")
    assert [episode["index"] for episode in episodes] == list(range(len(episodes)))
    assert episodes[-1]["step"] == sum(episode["return"] for episode in episodes)  # CartPole pays 1 a step
    assert server.get(f"/runs/{completed}/episodes", limit=2, offset=3) == {
        "items": episodes[3:5],
        "total": len(episodes),
    }


def test_a_config_can_be_yaml(server):
    def send(text):
        return server.api.post("/config/preview", content=text, headers={"Content-Type": "application/yaml"})

    assert send("env: cartpole-v1\noptimizer: {lr: 1e-4}").json()["config"]["optimizer"]["lr"] == 0.0001
    refused = send("env: CartPole-v1\n  seed: 1")
    assert (refused.status_code, refused.json()["detail"][0]["msg"][:6]) == (422, "line 2")


def test_the_best_checkpoint_and_the_final_score(server, completed):
    run, checkpoints = server.get(f"/runs/{completed}"), server.items(f"/runs/{completed}/checkpoints")
    assert [checkpoint["step"] for checkpoint in checkpoints] == [0, 500, 1000, 1500, 2000]
    best = max(checkpoints, key=lambda checkpoint: (checkpoint["score"], checkpoint["step"]))
    assert [checkpoint["id"] for checkpoint in checkpoints if checkpoint["best"]] == [best["id"]]
    assert run["best_checkpoint_id"] == best["id"]
    [final] = [item for item in server.items(f"/runs/{completed}/evaluations") if item["purpose"] == "final"]
    assert (final["step"], len(final["returns"])) == (2000, 20)
    assert run["final_score"] == pytest.approx(sum(final["returns"]) / 20)


@pytest.mark.parametrize(
    ("changes", "field", "hint"),
    [
        ({"env": "CartPol-v1"}, ["env"], "CartPole-v1"),
        ({"env": "os:system"}, ["env"], "unknown"),
        ({"env": "Pendulum-v1", "wrappers": [{"name": "No"}]}, ["wrappers", "0", "name"], "unknown wrapper"),
        ({"preset": "quik"}, ["preset"], "quick"),
        ({"gama": 0.9}, ["gama"], "gamma"),
        ({"optimizer": {"lr": -1}}, ["optimizer", "lr"], "greater than 0"),
        ({"network": {"kind": "mlp", "hidden": [16_384] * 8}}, ["network"], "parameters"),
        (
            {"env": "ALE/Pong-v5", "total_steps": 10**8, "replay": {"capacity": 10**8}},
            ["replay", "capacity"],
            "smaller replay.capacity",
        ),
    ],
)
def test_bad_input_names_the_field_and_creates_nothing(server, changes, field, hint):
    before = server.get("/runs")["total"]
    for path in ("/runs", "/config/preview"):
        response = server.api.post(path, json={"env": "CartPole-v1"} | changes)
        assert response.status_code == 422
        problem = response.json()["detail"][0]
        assert problem["loc"][: len(field) + 1] == ["body", *field]
        assert hint in problem["msg"]
    assert server.get("/runs")["total"] == before


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"{",
        b"\xff\xfe\xfd",
        b'{"env": "CartPole-v1", "gamma": NaN}',
        b'{"env": "CartPole-v1", "name": "\\ud800"}',
        b'{"env": "CartPole-v1", "name": "\\u0000"}',
        b'{"env": "CartPole-v1", "\\ud800": 1}',
        b'{"env": "CartPole-v1", "seed": ' + b"9" * 5000 + b"}",
        b'{"env": ' + b"[" * 500 + b"]" * 500 + b"}",
        b"[" * 100_000,
    ],
    ids=lambda body: repr(body[:48]),
)
def test_a_malformed_body_gets_strict_json(server, completed, body):
    for method, path in [("POST", "/runs"), ("PATCH", f"/runs/{completed}"), ("POST", "/experiments")]:
        response = server.api.request(
            method, path, content=body, headers={"Content-Type": "application/json"}
        )
        assert response.status_code == 422, response.text
        assert strict_json(response.content)["detail"][0]["msg"]


def test_what_does_not_exist_is_404(server, completed):
    paths = [
        f"/{kind}/{key}"
        for kind in ("runs", "checkpoints", "evaluations", "experiments")
        for key in (-1, 10**6, 10**30)
    ]
    for path in [*paths, f"/runs/{completed}/metrics/nope%00", f"/runs/{10**6}/episodes", "/nope"]:
        response = server.api.get(path)
        assert (response.status_code, list(response.json())) == (404, ["detail"]), path
    assert server.api.get("/runs", params={"offset": 10**30}).status_code == 422
    assert server.api.put("/runs").status_code == 405


def test_labels_stay_text(server, completed):
    labels = {"name": '../../x "<b>" =1+1 é', "notes": "two\nlines", "tags": ["50%", "b"]}
    run = server.call("PATCH", f"/runs/{completed}", labels)
    assert {key: run[key] for key in labels} == labels
    assert [found["id"] for found in server.items("/runs", q="0%", status=["completed", "failed"])] == [
        completed
    ]
    weights = server.api.get(f"/checkpoints/{server.last_checkpoint(completed)['id']}/weights")
    assert (
        weights.headers["content-disposition"]
        == f'attachment; filename="run-{completed}-step-2000.safetensors"'
    )
    assert "'tags'" in server.api.patch(f"/runs/{completed}", json={"tag": []}).json()["detail"][0]["msg"]


def test_a_completed_run_refuses_controls_that_do_not_apply(server, completed):
    for control in ("pause", "resume", "stop", "run-next"):
        assert server.api.post(f"/runs/{completed}/{control}").status_code == 409
    for total_steps in (2000, 10**10):  # the second would make too many checkpoints
        assert (
            server.api.post(f"/runs/{completed}/extend", json={"total_steps": total_steps}).status_code == 422
        )


def test_pause_stop_and_delete(server, training):
    trainer = server.trainer(training)
    paused = server.post(f"/runs/{training}/pause")
    assert paused["status"] == server.post(f"/runs/{training}/pause")["status"] == "paused"
    checkpoint = server.last_checkpoint(training)
    assert (checkpoint["step"], checkpoint["full"]) == (paused["step"], True)
    until(lambda: not trainer.is_running(), "the trainer to exit")

    for _ in range(2):
        assert server.post(f"/runs/{training}/stop")["status"] == "stopped"
    until(lambda: server.get(f"/runs/{training}")["final_score"], "a final score")
    for key in ("name", "recent_return", "final_score", "size_bytes"):
        assert server.get("/runs", sort=key, order="asc")["total"] >= 1
    sizes = [run["size_bytes"] for run in server.items("/runs", sort="size_bytes")]
    assert sizes == sorted(sizes, reverse=True)

    assert server.api.delete(f"/runs/{training}").status_code == 204
    for path in (f"/runs/{training}", f"/checkpoints/{checkpoint['id']}"):
        assert server.api.get(path).status_code == 404


def test_an_environment_that_raises_fails_its_run_with_the_traceback(server):
    run = server.wait_for(server.start_run(**faulty("raise")), "failed")
    assert "the gears are jammed" in run["error"]
    assert any(
        "Traceback" in entry["text"] and "_strike" in entry["text"]
        for entry in server.items(f"/runs/{run['id']}/log")
    )
    assert "crashed" not in server.events(run["id"])


def test_a_diverged_run_is_flagged_and_scores_its_last_good_checkpoint(server):
    run_id = server.start_run(**faulty("infinity", at=1200) | {"loss": "mse"})
    run = server.wait_for(run_id, "failed")
    assert run["diverged"]
    assert "diverged" in run["error"]
    until(lambda: server.get(f"/runs/{run_id}")["final_score"] is not None, "a final score")
    assert server.last_checkpoint(run_id)["step"] == 1000
    assert None in server.get(f"/runs/{run_id}/metrics/episode_return", points=3)["mean"]
    assert None in [episode["return"] for episode in server.items(f"/runs/{run_id}/episodes")]
    assert server.api.post(f"/runs/{run_id}/resume").status_code == 409


def test_the_catalogue(server):
    assert {"CartPole-v1", "ALE/Pong-v5", "Faulty-v0"} <= {item["id"] for item in server.get("/environments")}
    assert server.api.get("/environments/thumbnail?id=CartPole-v1").content.startswith(b"\x89PNG")
    assert server.api.get("/environments/thumbnail?id=os:system").status_code == 404
    assert server.get("/presets")[0]["name"] == "quick"
    assert server.get("/config/schema")["properties"]["gamma"]["description"]
    assert server.get("/system")["cores"] >= 1
    preview = server.post("/config/preview", SMALL | {"gamma": 0.5})
    assert (preview["config"]["gamma"], preview["baseline"]["gamma"]) == (0.5, 0.99)
    assert preview["memory_bytes"] > 0
