"""Runs that fail for a known reason get that reason alone, and a remedy with which they learn."""

import pytest

from qscope.analysis.diagnosis import examine
from qscope.config.merging import merge
from tests.inspection.diagnosing import BASE, finish, history_of, warnings, warnings_in

GREEDY = {"exploration": {"start": 0, "end": 0}}
RASH_TABLE = {"network": {"kind": "tabular"}, "optimizer": {"lr": 10, "schedule": "constant"}}
CAUSES = {"no_exploration": GREEDY, "rate_too_high": RASH_TABLE}
LAKE = merge(
    BASE,
    {"env": "FrozenLake-v1", "env_kwargs": {"desc": ["SFF", "FHF", "FFG"], "is_slippery": False}},
    {"gamma": 0.8, "optimizer": {"lr": 0.01}, "evaluation": {"episodes": 1, "epsilon": 0}},
)


def last_score(history):
    return history.series["eval_return"].mean[-1]


def causes(kinds):
    """Too high a rate may really make Q diverge as well, and wear away a lucky score."""
    return [kind for kind in kinds if kind not in ("diverging", "forgetting")]


def remedied(history, kind):
    """A fork from step 0 is a new run."""
    found = warnings_in(history)
    assert (causes(found), found[kind].remedy.step) == ([kind], 0)
    return history_of(merge(history.run.config.model_dump(), found[kind].remedy.changes))


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("kind", CAUSES)
def test_the_cause_is_named_and_its_remedy_learns(kind, seed):
    cured = remedied(history_of(merge(LAKE, CAUSES[kind], {"seed": seed})), kind)
    assert (last_score(cured), examine(cured).findings) == (1, [])


def fork_against(server, kind, request):
    broken = finish(server, server.start_run(**request))
    assert causes(warnings(server, broken)) == [kind]
    fork = finish(server, server.post(f"/runs/{broken}/diagnosis/{kind}/fork")["id"])
    assert warnings(server, fork) == []
    return (server.get(f"/runs/{run_id}")["final_score"] for run_id in (broken, fork))


@pytest.mark.parametrize("kind", CAUSES)
def test_a_server_forks_the_remedy(server, kind):
    assert list(fork_against(server, kind, merge(LAKE, CAUSES[kind]))) == [0, 1]


@pytest.mark.slow
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", CAUSES)
def test_quick_on_the_slippery_lake_is_cured(server, kind, seed):
    request = {"env": "FrozenLake-v1", "device": "cpu", "seed": seed} | CAUSES[kind]
    before, after = fork_against(server, kind, request)
    assert before < 0.35 < after


def test_an_observation_that_never_changes_is_not_blamed_on_the_network():
    changes = {"env": "Blindfold-v0", "total_steps": 1000, "gamma": 0.5, "train_every": 4}
    cured = remedied(history_of(merge(BASE, changes, {"exploration": {"steps": 500}})), "constant_input")
    assert last_score(cured) == 20


def test_bins_that_hold_every_state_are_told_from_a_constant_observation():
    table = {"kind": "tabular", "bins": 3, "ranges": [[-100, 100]] * 4}
    found = warnings_in(history_of(merge(BASE, {"network": table, "total_steps": 1000})))
    assert list(found) == ["constant_input"]
    assert "bins are so wide" in found["constant_input"].explanation


def test_a_run_far_below_its_solved_score_is_never_all_clear():
    """It improves, and is stopped too soon. That is a warning only once it has no steps left."""
    history = history_of(merge(BASE, {"total_steps": 3000}))
    assert 30 < last_score(history) < 200
    assert list(warnings_in(history)) == ["unsolved"]

    history.run.config = history.run.config.model_copy(update={"total_steps": 6000})
    assert [(found.kind, found.severity) for found in examine(history).findings] == [("unsolved", "note")]

    history.run.final_score = 480
    assert examine(history).findings == []
