import pytest

from qscope.analysis.grouping import of_experiment, of_runs
from qscope.analysis.summary import summarise
from qscope.config.environment import AtariConfig
from qscope.protocol.rest.plan import Environment, ReferenceScores
from qscope.protocol.rest.resources import Watched
from tests.analysis.made import extend, make_experiment, make_run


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


def test_a_watched_loop_goes_by_its_name_and_only_its_known_settings_are_compared():
    trained = [make_run(1, double=double) for double in (False, True)]
    loops = [
        make_run(2, name=name, gamma=gamma, total_steps=steps, n_step=steps // 100)
        for name, gamma, steps in [("mine", 0.5, 200), ("yours", 0.6, 300)]
    ]
    for loop in loops:
        loop.watched = Watched(known=["gamma"])
    summary = summary_of(of_runs([*trained, *loops]))
    assert summary.order == ["preset=quick · double=false", "preset=quick · double=true", "mine", "yours"]
    assert set(summary.differences) == {"preset", "double", "gamma", "name"}
    assert not any("longer" in note for note in summary.notes)


def test_a_swept_number_gets_a_line_for_each_choice_of_the_rest():
    asked = {"variants": {"single": {}, "double": {"double": True}}, "grid": {"optimizer.lr": [0.1, 0.01]}}
    (sweep,) = summary_of(of_experiment(make_experiment([[1], [2], [3], [4]], **asked))).sweeps
    assert (sweep.setting, list(sweep.lines)) == ("optimizer.lr", ["single", "double"])
    assert [(point.value, point.variant) for point in sweep.lines["double"]] == [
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


@pytest.mark.parametrize("seed", [0, 2])
def test_an_extended_seed_is_set_apart(seed):
    scores = [1, 2, 3]
    experiment = extend(make_experiment([scores, [4, 5, 6]], grid={"gamma": [0.5, 0.9]}), seed)
    summary = summary_of(of_experiment(experiment))
    apart = "gamma=0.5 · total_steps=200"
    assert summary.order == ["gamma=0.5", "gamma=0.9", apart]
    assert summary.variants[apart].scores == [scores.pop(seed)]
    assert (summary.variants["gamma=0.5"].scores, summary.variants["gamma=0.5"].deleted) == (scores, [])
    assert summary.differences["total_steps"] == {"gamma=0.5": 100, "gamma=0.9": 100, apart: 200}
    assert summary.notes[-1].startswith(f"Set apart: seed {seed} of gamma=0.5.")
    assert [(sweep.setting, len(sweep.lines[""])) for sweep in summary.sweeps] == [("gamma", 2)]


def test_a_variant_that_was_extended_as_a_whole_is_named():
    experiment = extend(make_experiment([[1, 2], [3, 4]], variants={"a": {}, "b": {}}), 0, 1)
    assert summary_of(of_experiment(experiment)).notes[1:] == [
        "Trained for longer: a for 200 steps, against 100 for the rest."
    ]
    asked_for = make_experiment([[1, 2], [3, 4]], grid={"total_steps": [100, 200]})
    assert summary_of(of_experiment(asked_for)).notes[1:] == []


def test_games_are_pooled_only_under_one_protocol():
    games = ["ALE/Freeway-v5", "ALE/Pong-v5", "FreewayNoFrameskip-v4", "PongNoFrameskip-v4"]
    experiment = make_experiment(
        [[0], [-20.7], [29.6], [14.6]], base={"atari": {"sticky_actions": 0}}, grid={"env": games}
    )
    for index in (0, 1):
        config = experiment.runs[index].config
        sticky = config.model_copy(update={"atari": AtariConfig(sticky_actions=0.25)})
        experiment.runs[index] = experiment.runs[index].model_copy(update={"config": sticky})
    summary = summary_of(of_experiment(experiment))
    assert {name: each.mean.value for name, each in summary.aggregates.methods.items()} == pytest.approx(
        {"all · atari.sticky_actions=0.25": 0, "all · atari.sticky_actions=0.0": 1}
    )
    assert summary.notes[-1].startswith(
        "Unlike Atari protocols: the variants differ in atari.sticky_actions."
    )
    assert summary_of(of_runs(experiment.runs[1:3])).aggregates is None


def test_a_published_score_is_kept_only_if_it_applies_to_every_run():
    def run_with(seed, **published):
        reference = ReferenceScores(random=0, human=1, published=published)
        environment = Environment(id="ALE/Pong-v5", title="Pong", family="atari", reference=reference)
        return make_run(seed=seed, env="ALE/Pong-v5").model_copy(update={"environment": environment})

    [shared] = summary_of(of_runs([run_with(0, DQN=19, Rainbow=20), run_with(1, Rainbow=20)])).environments
    assert shared.reference.published == {"Rainbow": 20}
