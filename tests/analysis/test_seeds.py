import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from qscope.analysis.seeds import (
    aggregate,
    direction,
    interquartile_mean,
    mean_of_means,
    median_of_means,
    probability_of_improvement,
    welch_difference,
)

# Few distinct values, so that ties are common.
samples = st.lists(st.integers(-4, 4).map(lambda value: value * 12.5), min_size=2, max_size=9).map(tuple)
repeatable = settings(max_examples=40, deadline=None, derandomize=True)


def test_tied_scores_all_count_and_the_interval_is_stretched_towards_the_long_tail():
    # The error is √(128000 / 4 / 5) = 80 and t(0.975, 4) = 2.776, so Student's margin is 222.1.
    # The skewness is −√5, which adds √5 / √5 · (2t² + 1) / 6 = 2.736 errors below: 218.9.
    scores = (500, 500, 500, 500, 100)
    assert mean_of_means([scores]).interval == pytest.approx((420 - 222.1 - 218.9, 420 + 222.1), abs=0.1)
    assert interquartile_mean([scores]).value == 500


@pytest.mark.parametrize("scores", [[500], [500, 500], [0.1] * 7])
def test_seeds_that_all_agree_give_no_interval(scores):
    assert mean_of_means([scores]).interval is None
    assert interquartile_mean([scores]).interval is None


def test_the_iqm_drops_a_quarter_at_each_end_and_needs_five_runs_for_an_interval():
    # Clipped to 1 and 6, the scores have a variance of 30/7. Four are kept, so the error is √(8 · 30/7) / 4.
    estimate = interquartile_mean([(-1000, 1, 2, 3, 4, 5, 6, 1000)])
    margin = stats.t.ppf(0.975, 7) * (8 * 30 / 7) ** 0.5 / 4
    assert (estimate.value, *estimate.interval) == pytest.approx((3.5, 3.5 - margin, 3.5 + margin))
    assert interquartile_mean([(1, 2, 3, 4)]).interval is None
    assert interquartile_mean([(1, 2), (3, 4)]).interval is None


def test_with_unequal_sizes_the_smaller_sample_caps_the_degrees_of_freedom():
    # Squared errors of 4/3 and 2/2 sum to 7/3. Welch's 49/17 degrees are capped at 1 · (2/3 + 2/2).
    margin = stats.t.ppf(0.975, 5 / 3) * (7 / 3) ** 0.5
    difference = welch_difference([8, 10, 12], [1, 3])
    assert (difference.value, *difference.interval) == pytest.approx((8, 8 - margin, 8 + margin))


def test_welch_with_no_spread_or_one_seed():
    apart, even = welch_difference([1, 1, 1], [0, 0]), welch_difference([0.1] * 3, [0.1] * 7)
    assert (apart.interval, direction(apart), even.interval, direction(even)) == (
        None,
        "higher",
        None,
        "unclear",
    )
    assert welch_difference([1], [0, 2]).interval is None


@repeatable
@given(samples, samples)
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_intervals_match_scipys_tests(ours, theirs):
    ours, theirs = ours[: len(theirs)], theirs[: len(ours)]
    assume(len(set(ours)) > 1)
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert welch_difference(ours, theirs).interval == pytest.approx(tuple(expected))
    low, high = mean_of_means([ours]).interval
    students = stats.ttest_1samp(ours, 0).confidence_interval()
    # One end is Student's, and the other at least as far out.
    assert min(students.low - low, high - students.high) == pytest.approx(0, abs=1e-6)


def test_winning_every_match_is_not_certainty():
    rng = probability_of_improvement([(5, 6, 7, 8, 9)], [(0, 1, 2, 3, 4, 4)])
    assert rng.interval == pytest.approx(tuple(stats.binomtest(5, 5).proportion_ci(method="wilson")))


@repeatable
@given(samples, samples)
def test_the_probability_of_improvement_counts_every_pair_and_ties_as_half(ours, theirs):
    wins = [(a > b) + (a == b) / 2 for a in ours for b in theirs]
    assert probability_of_improvement((ours,), (theirs,)).value == pytest.approx(np.mean(wins))


def test_across_games_the_probability_is_the_mean_of_each_games():
    # Of six pairs, 3 beats 1 and 2, and 2 beats 1 and ties with 2: 3.5. In the second game, none of four.
    assert probability_of_improvement(((0, 2, 3), (0, 0)), ((1, 2), (1, 1))).value == pytest.approx(
        3.5 / 6 / 2
    )


def test_aggregates_by_hand():
    result = aggregate(((0.0, 0.2), (0.4, 0.6, 0.8), (1.0, 2.0, 9.0)))  # the games' means are 0.1, 0.6 and 4
    assert result.runs == 8
    assert result.mean.value == pytest.approx(4.7 / 3)
    assert result.median.value == pytest.approx(0.6)
    assert result.iqm.value == pytest.approx((0.4 + 0.6 + 0.8 + 1.0) / 4)
    assert result.optimality_gap.value == pytest.approx((0.9 + 0.4 + 0) / 3)
    assert aggregate(((0.0,), (0.4, 0.6))).iqm.interval is None


def test_only_the_spread_within_each_game_counts():
    # The far-off game adds no error. The other's mean has an error of ½, and half the weight.
    margin = stats.t.ppf(0.975, 1) * 0.5 / 2
    assert aggregate(((0, 1), (99, 99))).mean.interval == pytest.approx((49.75 - margin, 49.75 + margin))


def test_the_median_has_the_interval_of_a_game_that_is_clearly_in_the_middle():
    middle = (10, 11, 12)
    games = [(0, 0.1, 0.2), middle, (50, 51, 52)]
    assert median_of_means(games).interval == mean_of_means([middle]).interval
