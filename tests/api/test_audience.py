"""What the audience's link can read, of runs that hold a secret wherever one can be put."""

import json
import re

import httpx
import pytest

from qscope.client import Client
from tests.support.lessons import LESSON
from tests.support.streams import next_of
from tests.support.workloads import faulty

SECRET = "sk-hunter2"
BRIEF = {"total_steps": 300, "evaluation": {"episodes": 0}, "checkpoint": {"every": 300}}
pytestmark = pytest.mark.parametrize("api_database_url", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def experiment(server):
    """Two variants that differ in a secret, and a lesson of the same."""
    values = [f"/no/{SECRET}/a", f"/no/{SECRET}/b"]
    labels = [f"env_kwargs.once={value}" for value in values]
    asked = {
        "name": "keys",
        "base": faulty("none", at=10**6) | BRIEF,
        "grid": {"env_kwargs.once": values},
        "seeds": 1,
        "claims": [{"question": "Which?", "variant": labels[0], "against": labels[1]}],
    }
    made = server.post("/experiments", asked)
    for run in made["runs"]:
        server.wait_for(run["id"], "completed")
        server.call("PATCH", f"/runs/{run['id']}", {"notes": SECRET, "tags": [SECRET]})
    lesson = server.data_dir / "lessons" / "keys.yaml"
    lesson.parent.mkdir(exist_ok=True)
    lesson.write_text(json.dumps(LESSON | {"experiment": asked}))
    yield made
    lesson.unlink()
    server.call("DELETE", f"/experiments/{made['id']}")


@pytest.fixture(scope="module")
def failed(server, experiment):
    """A fork, whose environment raises an error that quotes the secret."""
    checkpoint = server.last_checkpoint(experiment["runs"][0]["id"])
    changes = {"total_steps": 600, "env_kwargs": {"at": 9}}
    run = server.wait_for(server.post(f"/checkpoints/{checkpoint['id']}/fork", changes)["id"], "failed")
    assert SECRET in run["error"]
    yield run["id"]
    server.call("DELETE", f"/runs/{run['id']}")


@pytest.fixture
def guest(server):
    token = server.post("/audience")["token"]
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=server.api.base_url, headers=headers, timeout=120, trust_env=False) as client:
        client.token = token
        yield client
    server.call("DELETE", "/audience")


def test_no_route_tells_the_audience_a_secret(server, experiment, failed, guest):
    runs = [run["id"] for run in experiment["runs"]]
    told_the_owner, refusals = set(), []
    for run_id in (runs[0], failed):
        checkpoint = server.last_checkpoint(run_id)["id"]
        parts = {"run_id": run_id, "experiment_id": experiment["id"], "checkpoint_id": checkpoint, "index": 0}
        parts |= {"name": "episode_return", "evaluation_id": 1, "lesson_id": "keys"}
        for template in guest.get("/openapi.json").json()["paths"]:
            path = template.removeprefix("/api").format(**parts)
            query = {"run": [*runs, failed], "step": 300, "id": "CartPole-v1", "move": 9}
            answer = guest.get(path, params=query)
            assert answer.status_code not in (403, 500), path
            assert SECRET not in answer.text, path
            refusals += [] if answer.is_success else [answer.json()["detail"]]
            if SECRET in server.api.get(path, params=query).text:
                told_the_owner.add(template.rpartition("/")[2])
    assert told_the_owner >= {"runs", "{run_id}", "experiments", "summary", "verdict", "lessons"}
    assert "That did not work. Only the owner can see why." in refusals

    run = guest.get(f"/runs/{failed}").json()
    assert (run["provenance"], run["error"]) == (None, "Only the owner can see why.")
    assert run["config"]["env_kwargs"] == dict.fromkeys(["fault", "at", "once"], "(hidden)")


def test_the_stream_does_not_either(server, failed, guest):
    for token, is_told in ((server.token, True), (guest.token, False)):
        with server.stream(failed, token, seed=1) as stream:
            status = next_of(stream, "status", lambda status: status["playback_error"])
        assert (SECRET in status["playback_error"], SECRET in json.dumps(status)) == (is_told, is_told)


def test_variants_can_still_be_told_apart_and_matched_up(server, experiment, guest):
    with Client(f"{server.url}/?token={guest.token}") as client:
        seen = client.experiment(experiment["id"])
        labels = [run.variant for run in seen.info.runs]
        assert list(seen.summary().variants) == labels
    assert len(set(labels)) == 2
    assert all(re.fullmatch(r"env_kwargs\.once=#\w{6}", label) for label in labels)
    assert list(guest.get(f"/experiments/{seen.id}/curves/loss").json()["variants"]) == labels


def test_search_does_not_confirm_a_guess(server, experiment, guest):
    assert server.get("/runs", q=SECRET)["total"] >= 2
    assert guest.get("/runs", params={"q": SECRET}).json() == {"items": [], "total": 0}
    found = guest.get(
        "/runs", params={"q": "KEYS faulty ", "experiment_id": experiment["id"], "limit": 1}
    ).json()
    assert ([run["id"] for run in found["items"]], found["total"]) == ([experiment["runs"][1]["id"]], 2)
