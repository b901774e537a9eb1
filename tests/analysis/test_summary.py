import pytest

from qscope.analysis.grouping import of_experiment, of_runs
from qscope.analysis.summary import summarise
from tests.analysis.made import make_experiment, make_run


def summary_of(variants):
    return summarise(variants, None, [], settled=True)


def test_selected_runs_are_grouped_by_all_but_their_seed():
    runs = [make_run(seed, seed=seed, gamma=gamma) for gamma in (0.9, 0.5) for seed in (1, 2)]
    summary = summary_of(
        of_runs([*runs, make_run(7, seed=1, gamma=0.9), make_run(8, gamma=0.1, name="mine")])
    )
    scores = {label: variant.scores for label, variant in summary.variants.items()}
    assert scores == {"gamma=0.9": [1, 2], "gamma=0.5": [1, 2], "gamma=0.9 (2)": [7], "mine": [8]}
    assert list(summary.differences) == ["gamma"]


def test_a_swept_number_gets_a_line_for_each_choice_of_the_rest():
    asked = {"variants": {"single": {}, "double": {"double": True}}, "grid": {"optimizer.lr": [0.1, 0.01]}}
    (sweep,) = summary_of(of_experiment(make_experiment([[1], [2], [3], [4]], **asked))).sweeps
    assert (sweep.setting, list(sweep.lines)) == ("optimizer.lr", ["", "double=true"])
    assert [(point.value, point.variant) for point in sweep.lines["double=true"]] == [
        (0.01, "double · optimizer.lr=0.01"),
        (0.1, "double · optimizer.lr=0.1"),
    ]


def test_games_are_aggregated_by_method_and_never_compared_with_each_other():
    # Random play and the human score 0 and 29.6 at Freeway, and −20.7 and 14.6 at Pong.
    scores = [[0, 0], [-20.7, -20.7], [], [14.8, 29.6], [14.6, 14.6], [1, 2]]
    games = ["ALE/Freeway-v5", "ALE/Pong-v5", "ALE/Boxing-v5"]
    experiment = make_experiment(
        scores, variants={"weak": {}, "strong": {"double": True}}, grid={"env": games}
    )
    summary = summary_of(of_experiment(experiment))
    across = summary.aggregates
    assert across.games == ["Freeway", "Pong"]
    assert {name: result.mean.value for name, result in across.methods.items()} == pytest.approx(
        {"weak": 0, "strong": (0.75 + 1) / 2}
    )
    assert [(pair.variant, pair.against, pair.probability.value) for pair in across.pairs] == [
        ("strong", "weak", 1)
    ]
    assert [(pair.variant, pair.against) for pair in summary.pairs] == [
        (f"strong · {game}", f"weak · {game}") for game in games[:2]
    ]
    assert summary_of(of_runs(experiment.runs)).aggregates.methods["double=true"] == across.methods["strong"]


def test_every_seed_is_accounted_for():
    runs = [
        make_run(10, seed=0),
        make_run(2, "failed", seed=1, diverged=True),
        make_run(None, "failed", seed=2),
        make_run(6, "stopped", seed=3, step=40),
        make_run(99, "stopped", seed=4, step=0),
    ]
    summary = summary_of(of_runs(runs))
    (variant,) = summary.variants.values()
    assert (variant.scores, variant.mean, variant.unscored) == ([10, 2, 6], 6, [2, 4])
    assert (variant.diverged, variant.failed, variant.stopped) == ([1], [2], [3, 4])
    headings = [note.partition(":")[0] for note in summary.notes]
    assert headings == ["Too few seeds", "Diverged", "Failed", "Stopped early"]


def test_five_seeds_are_not_too_few():
    assert summary_of(of_experiment(make_experiment([[1, 2, 3, 4, 5]]))).notes == []
