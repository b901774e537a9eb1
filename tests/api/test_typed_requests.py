"""The routes read typed text, as the dashboard sends it."""

import json

from tests.support.lessons import LESSON
from tests.support.workloads import SMALL


def test_a_preview_says_what_was_read_or_which_field_cannot_be(server):
    typed = {"env": "FrozenLake-v1", "preset": "Quick", "env_kwargs": "{is_slippery: no}"}
    preview = server.post("/config/preview", typed | {"optimizer": {"kind": "SGD", "lr": "0,001"}})
    assert preview["request"]["optimizer"] == {"kind": "sgd", "lr": 0.001}
    assert (preview["config"]["preset"], preview["config"]["env_kwargs"]) == ("quick", {"is_slippery": False})
    for path, body, where in [
        ("/runs", typed | {"total_steps": "3.000"}, ["total_steps"]),
        ("/experiments", {"name": "n", "base": typed | {"total_steps": "3.000"}}, ["base", "total_steps"]),
        ("/runs/1/extend", {"total_steps": "3.000"}, ["total_steps"]),
    ]:
        [problem] = server.api.post(path, json=body).json()["detail"]
        assert (problem["loc"], problem["msg"]) == (
            ["body", *where],
            "3.000 could mean 3 or 3000; write one of those",
        )


def test_added_seeds_follow_on_from_the_bases_and_copy_the_first_runs_settings(server):
    base = SMALL | {"seed": 7, "name": "mine", "total_steps": 100}
    experiment = server.post("/experiments", {"name": "n", "base": base, "seeds": 1})
    path = f"/experiments/{experiment['id']}"
    first, added = server.post(f"{path}/seeds", {"seeds": "1"})["runs"]
    server.call("DELETE", path)
    assert first["config"]["seed"] == 7
    assert added["config"] == first["config"] | {"seed": 8, "name": "mine · base · seed 8"}


def test_a_lesson_that_could_not_start_is_listed_as_a_problem_until_it_is_mended(server):
    file = server.data_dir / "lessons" / "mended.yml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(LESSON).replace('"curious": {}', '"curious": {"gama": 0.9}'))
    assert server.get("/lessons")["problems"] == [
        "mended.yml: experiment.variants.curious.gama: unknown setting 'gama'; did you mean 'gamma'?"
    ]
    file.write_text(json.dumps(LESSON))
    assert server.get("/lessons/mended")["runs"] == 6
    file.unlink()
