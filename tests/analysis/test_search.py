"""Choosing, ranking and judging trials that are made by hand."""

import math
from itertools import islice

import pytest

from qscope.analysis import grouping
from qscope.analysis.search.ranking import winner_among
from qscope.analysis.search.study import importances, should_prune, suggest
from qscope.analysis.search.summary import add_search
from qscope.analysis.summary import summarise
from qscope.config.experiments.request import ExperimentRequest
from qscope.config.experiments.search import Range
from qscope.protocol.rest.resources import Experiment, SearchState, Trial
from tests.analysis.made import make_run

SPACE = {
    "optimizer.lr": Range(low=1e-5, high=1e-1, log=True),
    "n_step": Range(low=1, high=10),
    "network.hidden": [[64], [64, 64]],
}


def make_trial(number, changes, score=None, status="completed", returns=(), pruned=False, **more):
    trial = Trial(number=number, changes=changes, returns=list(returns))
    return make_run(score, status, **more).model_copy(update={"trial": trial, "pruned": pruned})


def miss(changes):
    """How many orders of magnitude the rate is from the only good one."""
    return abs(math.log10(changes["optimizer.lr"] / 1e-3))


def test_trials_close_in_on_the_setting_that_matters():
    runs = []
    for number in range(1, 41):
        changes = next(suggest(SPACE, runs, budget=40, seed=number))
        runs.append(make_trial(number, changes, -miss(changes)))
    # At random, the miss would be 1 on average, give or take 0.1.
    assert sum(miss(run.trial.changes) for run in runs[10:]) / 30 < 0.75
    assert {type(run.trial.changes["n_step"]) for run in runs} == {int}
    assert importances(SPACE, runs)["optimizer.lr"] > 0.5
    assert importances(SPACE, runs[:9]) == {}


def test_no_point_comes_twice():
    space = {"n_step": Range(low=1, high=3), "double": [False, True]}
    tried = [make_trial(1, {"n_step": 2, "double": True}, status="running")]
    points = [tuple(each.values()) for each in islice(suggest(space, tried, budget=30, seed=0), 30)]
    assert sorted(points) == [(1, False), (1, True), (2, False), (3, False), (3, True)]


def test_a_trial_goes_on_only_among_the_best_share():
    others = [10, 20, 30, 40]  # the best third begins at 30
    assert [should_prune(value, others, keep=1 / 3) for value in (29, 31)] == [True, False]
    assert not should_prune(-1000, [], keep=1 / 3)


def test_only_a_trial_that_trained_to_its_end_wins_by_its_score():
    diverged = make_trial(1, {}, 500, "failed", diverged=True)
    stopped = make_trial(2, {}, 500, "stopped")
    pruned = make_trial(3, {}, None, "stopped", returns=[400], pruned=True)
    slow, quick = (make_trial(number, {}, 100, returns=[early]) for number, early in ((4, 20), (5, 60)))
    assert winner_among([diverged, stopped, pruned, slow, quick]).number == 5
    assert winner_among([diverged, stopped, pruned]).number == 3
    assert winner_among([diverged, stopped]) is None


@pytest.mark.parametrize(
    ("fresh", "status", "outcome", "words"),
    [
        ([200, 210, 220, 230, 240], "completed", "higher", "beat the starting ones"),
        ([90, 115, 125, 135, 160], "completed", "unclear", "not clearly better"),
        ([10, 20, 30, 40, 50], "completed", "lower", "did worse"),
        ([200, 240], "completed", "too_few", "takes 5 seeds"),
        ([10, 20, 30, 40, 50], "stopped", None, "no verdict"),
    ],
)
def test_the_verdict_goes_by_the_fresh_seeds_and_not_by_the_trial(fresh, status, outcome, words):
    request = ExperimentRequest(name="made", search={"space": {"n_step": [3, 5]}})
    lucky = make_trial(1, {"n_step": 3}, 500)
    runs = [
        lucky,
        *(make_run(100 + 10 * seed, variant="start", seed=seed) for seed in range(5)),
        *(make_run(score, status, variant="best", seed=seed, n_step=3) for seed, score in enumerate(fresh)),
    ]
    state = SearchState(status="finished", started=1, trials=2, minutes=None, winner=lucky.trial)
    experiment = Experiment.model_construct(request=request, runs=runs, seeds=request.seed_list, search=state)
    search = add_search(summarise(grouping.of_experiment(experiment), None, [], True), experiment).search
    assert (search.outcome, search.best.score, search.best.mean) == (outcome, 500, sum(fresh) / len(fresh))
    assert words in search.verdict
