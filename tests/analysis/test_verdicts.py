import pytest

from qscope.analysis.grouping import Variant, of_experiment
from qscope.analysis.verdicts import judge, measure
from qscope.config.experiments.request import Claim
from qscope.metrics import describe_metric
from tests.analysis.made import extend, make_experiment, make_run, make_series

ASKED = {"question": "Is a better?", "variant": "a", "against": "b"}


def finding(a, b, **claim):
    experiment = make_experiment([a, b], variants={"a": {}, "b": {}})
    return judge(Claim(**ASKED | claim), of_experiment(experiment), {run.id: {} for run in experiment.runs})


@pytest.mark.parametrize(
    ("a", "b", "outcome", "as_expected"),
    [
        ([9, 10, 11], [1, 2, 3], "higher", True),
        ([1, 2, 3], [9, 10, 11], "lower", False),
        ([1, 10, 20], [1, 2, 3], "unclear", False),
        ([5, 5, 5], [5, 5, 5], "unclear", False),
        ([9, 10], [1, 2, 3], "too_few", None),
    ],
)
def test_the_outcome_follows_the_interval(a, b, outcome, as_expected):
    found = finding(a, b, expect="higher")
    assert (found.outcome, found.as_expected) == (outcome, as_expected)


def test_the_sentence_gives_the_interval():
    # The error is √(1/3 + 1/3) with 4 degrees of freedom, so the margin is 2.776 · 0.816 = 2.27.
    expected = "“a” is lower than “b”. The difference is −8, with a 95% interval of −10.3 to −5.73."
    assert finding([1, 2, 3], [9, 10, 11]).text == expected
    assert finding([1, 10, 20], [1, 2, 3]).text.startswith("No clear difference")
    assert "95%" not in finding([1, 1, 1], [0, 0, 0]).text


def test_an_extended_seed_is_left_out_and_named():
    experiment = extend(make_experiment([[1, 2, 3, 500], [1, 2, 3]], variants={"a": {}, "b": {}}), 3)
    found = judge(Claim(**ASKED), of_experiment(experiment), {run.id: {} for run in experiment.runs})
    assert found.sides[0].values == [1, 2, 3]
    assert any(note.startswith("Set apart: seed 3 of a.") for note in found.notes)


def test_logarithms_give_a_ratio_and_a_level_needs_one_variant():
    ratio = finding([1e-5, 1e-4, 1e-3], [0.1, 1, 10], log=True)
    assert (ratio.outcome, ratio.difference.value, ratio.sides[1].mean) == pytest.approx(("lower", 1e-4, 1))
    assert finding([-1, 1, 1], [1, 1, 1], log=True).notes == [
        "1 of 3 seeds of a gave no positive value to compare."
    ]
    level = finding([9, 10, 11], [], against=5)
    assert level.difference.interval == pytest.approx((5 - 2.484, 5 + 2.484), abs=1e-3)


def test_a_curve_is_averaged_over_the_part_that_the_claim_names():
    claim = Claim(**ASKED, metric="predicted_q", minus="actual_return", over=(0.5, 1))
    curves = {
        "predicted_q": make_series({50: 100, 75: 4, 100: 6}),
        "actual_return": make_series({50: 100, 75: 1, 100: 3}),
    }
    assert measure(claim, make_run(), curves) == 3


def test_a_seed_whose_long_episode_spans_the_whole_part_still_counts():
    claim = Claim(**ASKED, metric="episode_return", over=(0.9, 1))
    assert measure(claim, make_run(), {"episode_return": make_series({10: 10, 85: 75})}) == 75


def test_a_seed_that_diverged_counts_with_its_last_finite_value():
    claim, curves = (
        Claim(**ASKED, metric="q_value", over=(0.5, 1)),
        {"q_value": make_series({10: 1, 20: 7, 30: None})},
    )
    assert measure(claim, make_run(status="failed", diverged=True), curves) == 7
    assert measure(claim, make_run(status="failed"), curves) is None


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ({"metric": "q_valeu"}, "did you mean 'q_value'"),
        ({"against": "bb"}, "did you mean 'b'"),
        ({"against": "a"}, "against itself"),
        ({"over": (0.5, 1)}, "one number a run"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(claim, cause):
    with pytest.raises(ValueError, match=cause):
        make_experiment([[1], [1]], variants={"a": {}, "b": {}}, claims=[ASKED | claim])


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("dead_units", "Dead units by layer"),
        ("dead_units.custom.1", "Dead units of custom.1"),
        ("return_spread.safest", "Spread of returns: safest"),
        ("info/won", "info/won: last"),
        ("info/won.mean", "info/won: mean"),
        ("my.own", "my.own"),
    ],
)
def test_a_series_is_titled_apart_from_its_family_in_charts_and_in_verdicts(name, title):
    assert describe_metric(name).title == title
    assert judge(
        Claim(**ASKED, metric=name), [Variant(label, [], {}, label) for label in "ab"], {}
    ).measure == (f"{title}, averaged over training")
