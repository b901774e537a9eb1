"""Looking inside a trainer, and inside what it has stored."""

import pytest

from tests.learning.helpers import trained, weights_of
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.support.workloads import ATARI, ENDLESS, SMALL

EXTRAS = '{"type": "show", "extras": ["saliency", "sees", "activations", "position", "ahead"]}'
VIEWS = ("update", "update/backprop", "replay", "network", "moment?move=3", "value-map", "diagnosis")


def refusal(server, path):
    response = server.api.get(path)
    assert response.status_code == 409, response.text
    return response.json()["detail"]


def test_a_held_trainer_goes_from_one_update_to_the_next(server):
    run_id = server.start_run(**ENDLESS | {"num_envs": 8, "learning_starts": 5000})
    run = f"/runs/{run_id}"
    with server.stream(run_id, view="train", speed=0):
        until(lambda: "has not started" in refusal(server, f"{run}/update"), "the trainer")
        updates = [server.post(f"{run}/update/next", limit=1) for _ in range(3)]
        assert [update["number"] for update in updates] == [0, 1, 3]  # the first of each round
        assert server.get(f"{run}/update", limit=1) == updates[2]
        assert server.get(f"{run}/network")["source"]["step"] == updates[2]["source"]["step"] + 1
        assert server.get(f"{run}/replay")["size"] == 5000
    server.wait_for(run_id, step=7000)
    newer = server.get(f"{run}/update")
    assert newer["number"] > 3
    assert server.get(f"{run}/update/backprop", number=1)["sample"] == updates[1]["samples"][0]
    assert "not kept" in refusal(server, f"{run}/update?number=2")

    audience = {"Authorization": f"Bearer {server.post('/audience')['token']}"}
    assert server.api.get(f"{run}/replay", headers=audience).json()["source"]["checkpoint_id"] is None
    server.post(f"{run}/pause")
    assert server.get(f"{run}/update")["source"]["checkpoint_id"] == server.last_checkpoint(run_id)["id"]
    assert server.api.post(f"{run}/update/next").status_code == 409


@pytest.mark.parametrize(
    "config",
    [
        SMALL | {"replay": {"kind": "prioritized"}, "double": True, "gradient_steps": 2},
        pytest.param(SMALL | {"network": {"kind": "custom", "name": "noisy"}}, marks=pytest.mark.slow),
        pytest.param(ATARI | {"total_steps": 1200, "env_processes": 1}, marks=pytest.mark.slow),
    ],
    ids=["prioritised", "dropout", "pong"],
)
def test_a_run_inspected_throughout_ends_as_one_never_opened(server, config):
    run_id = server.start_run(**config)
    run = f"/runs/{run_id}"
    with (
        server.stream(run_id, view="train", speed=0, facts=False) as trainer,
        server.stream(run_id, seed=0, facts=False, fps=1) as inference,
    ):
        trainer.send(EXTRAS)
        inference.send(EXTRAS)
        server.wait_for(run_id, "running")
        for _ in range(2):
            step = server.post(f"{run}/update/next", limit=0)["source"]["step"]
            for view in VIEWS:
                answer = server.api.get(f"{run}/{view}")
                assert answer.is_success or (view == "value-map" and "atari" in config), answer.text
            for _ in range(12):
                trainer.send('{"type": "step"}')
            next_of(trainer, "frame", lambda frame, step=step: frame["step"] > step + 8 and frame["extras"])
        trainer.send('{"type": "pace", "speed": null}')
        while server.get(run)["step"] < config["total_steps"]:
            server.api.get(f"{run}/update?limit=0")
            server.api.get(f"{run}/replay")
    server.wait_for(run_id, "completed")
    assert server.result(run_id)[0] == weights_of(trained(config))


def test_stored_views_name_their_checkpoint_or_say_why_they_do_not_apply(server, cartpole, pong):
    *_, earlier, last = server.items(f"/runs/{cartpole}/checkpoints")
    for view in VIEWS[:-1]:
        path = f"/runs/{cartpole}/{view.partition('?')[0]}"
        assert server.get(path, checkpoint=last["id"])["source"] == {
            "step": 2000,
            "checkpoint_id": last["id"],
        }
        if view.startswith(("update", "replay")):
            assert "step 2,000 does" in refusal(server, f"{path}?checkpoint={earlier['id']}")
        else:
            assert server.get(path, checkpoint=earlier["id"])["source"]["step"] == 1500
        assert (
            server.api.get(
                path.replace(f"/{cartpole}/", f"/{pong}/"), params={"checkpoint": last["id"]}
            ).status_code
            == 404
        )
    assert "is a picture" in refusal(server, f"/runs/{pong}/value-map")
    assert "ends before" in refusal(server, f"/runs/{cartpole}/moment?episode=0&move=5000")
    assert server.get(f"/runs/{cartpole}/value-map")["visited_in"] == "training"
    for query in ("x=4", "x=1&y=1", "at=1", "at=nan&at=0&at=0&at=0", "resolution=1000"):
        assert server.api.get(f"/runs/{cartpole}/value-map?{query}").status_code == 422, query
    assert server.api.get(f"/runs/{cartpole}/update/backprop?sample=32").status_code == 404
