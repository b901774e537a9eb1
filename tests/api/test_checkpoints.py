import json

import pytest
import safetensors.numpy

from tests.support.waiting import until
from tests.support.workloads import ENDLESS, SMALL


@pytest.fixture
def last(server, completed):
    return server.last_checkpoint(completed)["id"]


def test_weights_are_safetensors_and_q_values_follow_from_them(server, last):
    tensors = safetensors.numpy.load(server.api.get(f"/checkpoints/{last}/weights").content)
    by_shape = {tensor.shape: tensor for tensor in tensors.values()}
    observation = [0.1, -0.2, 0.05, 0.3]
    hidden = (by_shape[32, 4] @ observation + by_shape[(32,)]).clip(min=0)
    [q_values] = server.post(f"/checkpoints/{last}/q-values", {"observations": [observation]})["q_values"]
    assert q_values == pytest.approx(by_shape[2, 32] @ hidden + by_shape[(2,)], abs=1e-4)

    for observations in ([], [[1, 2]], ["text"], json.loads("[" * 700 + "]" * 700)):
        response = server.api.post(f"/checkpoints/{last}/q-values", json={"observations": observations})
        assert (response.status_code, response.json()["detail"][0]["loc"][1]) == (422, "observations")


def test_an_evaluation_is_seeded(server, last):
    def returns(**asked):
        response = server.api.post(f"/checkpoints/{last}/evaluations", json=asked)
        assert response.status_code == 202
        return until(lambda: server.get(f"/evaluations/{response.json()['id']}")["returns"], "the evaluation")

    first = returns(episodes=6, seed=1, epsilon=0.5)
    assert len(first) == 6
    assert first == returns(episodes=6, seed=1, epsilon=0.5) != returns(episodes=6, seed=100, epsilon=0.5)
    assert server.api.post(f"/checkpoints/{last}/evaluations", json={"episodes": 10**6}).status_code == 422


def test_a_long_evaluation_does_not_keep_other_runs_from_completing(server):
    endless_episodes = {"env": "CliffWalking-v1", "max_episode_steps": 10**9, "evaluation": {"episodes": 0}}
    slow = server.wait_for(server.start_run(**ENDLESS | endless_episodes), step=100)["id"]
    untrained = until(lambda: server.items(f"/runs/{slow}/checkpoints"))[0]["id"]
    evaluation = server.post(f"/checkpoints/{untrained}/evaluations", {"epsilon": 0})
    server.post(f"/runs/{slow}/pause")
    server.wait_for(server.start_run(**SMALL), "completed")
    assert server.get(f"/evaluations/{evaluation['id']}")["status"] == "running"
    server.post(f"/runs/{slow}/evaluations/stop")
    assert server.get(f"/evaluations/{evaluation['id']}")["status"] == "stopped"
    server.call("DELETE", f"/runs/{slow}")


def test_pinning(server, last):
    for pinned in (True, False):
        server.call("PATCH", f"/checkpoints/{last}", {"pinned": pinned})
        assert server.get(f"/checkpoints/{last}")["pinned"] is pinned


@pytest.mark.parametrize(
    ("changes", "query", "field"),
    [
        ({"total_steps": 3000, "network": {"hidden": [8]}}, {}, "network"),
        ({"total_steps": 3000, "env": "Acrobot-v1"}, {}, "env"),
        ({"total_steps": 3000, "gamma": 0.5}, {"replay": True}, "gamma"),
        ({"total_steps": 1000}, {}, "total_steps"),
    ],
)
def test_an_incompatible_fork_is_refused(server, last, changes, query, field):
    response = server.api.post(f"/checkpoints/{last}/fork", json=changes, params=query)
    assert (response.status_code, response.json()["detail"][0]["loc"][1]) == (422, field)


def test_a_fork_outlives_its_parent_and_equals_the_parent_extended(server, completed):
    halfway = next(item for item in server.items(f"/runs/{completed}/checkpoints") if item["step"] == 1000)
    assert server.api.post(f"/checkpoints/{halfway['id']}/fork?replay=true").status_code == 422
    parent = server.post(f"/checkpoints/{halfway['id']}/fork", {"gamma": 0.9})
    assert (parent["parent"]["run_id"], parent["parent"]["with_replay"], parent["step"]) == (
        completed,
        False,
        1000,
    )
    server.wait_for(parent["id"], "completed")

    child = server.post(
        f"/checkpoints/{server.last_checkpoint(parent['id'])['id']}/fork", {"total_steps": 3000}
    )
    assert child["parent"]["with_replay"]
    extended = server.post(f"/runs/{parent['id']}/extend", {"total_steps": 3000})
    assert (extended["final_score"], extended["config"]["exploration"]) == (
        None,
        parent["config"]["exploration"],
    )
    score = server.wait_for(parent["id"], "completed", step=3000)["final_score"]
    weights, _ = server.result(parent["id"])
    server.call("DELETE", f"/runs/{parent['id']}")

    child = server.wait_for(child["id"], "completed")
    assert (child["parent"]["run_id"], child["final_score"]) == (None, score)
    assert server.result(child["id"])[0] == weights
    assert server.get(f"/runs/{child['id']}/metrics/loss")["step"][0] > 2000
