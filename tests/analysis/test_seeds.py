import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from qscope.analysis.seeds import (
    aggregate,
    interquartile_mean,
    mean_interval,
    probability_of_improvement,
    welch_difference,
)

# Few distinct values, so that ties are common.
samples = st.lists(st.integers(-4, 4).map(lambda value: value * 12.5), min_size=2, max_size=9).map(tuple)
repeatable = settings(max_examples=40, deadline=None, derandomize=True)


def test_tied_scores_all_count_and_the_interval_is_students():
    # s = √(128000 / 4) = 178.9, so the margin is t(0.975, 4) · s / √5 = 2.776 · 80.
    scores = (500, 500, 500, 500, 100)
    assert mean_interval(scores) == pytest.approx((420 - 222.1, 420 + 222.1), abs=0.05)
    assert interquartile_mean(scores).value == 500
    assert mean_interval([500, 500]) == (500, 500)
    assert mean_interval([500]) is None


def test_the_iqm_drops_a_quarter_at_each_end_and_needs_five_seeds_for_an_interval():
    estimate = interquartile_mean((-1000, 1, 2, 3, 4, 5, 6, 1000))
    assert estimate.value == (2 + 3 + 4 + 5) / 4
    assert estimate.interval[0] < estimate.value < estimate.interval[1]
    assert interquartile_mean((1, 2, 3, 4)).interval is None


def test_welch_by_hand_with_unequal_sizes_and_spreads():
    # Squared errors of 4/3 and 2/2 sum to 7/3. The degrees of freedom are (7/3)² / ((4/3)²/2 + 1²/1) = 49/17.
    margin = stats.t.ppf(0.975, 49 / 17) * (7 / 3) ** 0.5
    difference = welch_difference([8, 10, 12], [1, 3])
    assert (difference.value, *difference.interval) == pytest.approx((8, 8 - margin, 8 + margin))


def test_welch_with_no_spread_or_one_seed():
    assert welch_difference([1, 1, 1], [0, 0]).interval == (1, 1)
    assert welch_difference([0.1] * 3, [0.1] * 7).interval == (0, 0)
    assert welch_difference([1], [0, 2]).interval is None


@repeatable
@given(samples, samples)
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_intervals_match_scipys_tests(ours, theirs):
    assume(len(set(ours)) > 1)
    assert mean_interval(ours) == pytest.approx(tuple(stats.ttest_1samp(ours, 0).confidence_interval()))
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    assert welch_difference(ours, theirs).interval == pytest.approx(tuple(expected))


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


def test_the_bootstrap_resamples_within_each_game():
    # Games differ and seeds do not. Resampling the pooled scores would give a wide interval.
    assert aggregate(((0.0,) * 4, (1.0,) * 4)).mean.interval == (0.5, 0.5)
    # One game is 0 or 1, so its resampled mean is 0, ½ or 1, and the ends have a chance of ¼ each.
    assert aggregate(((0.0, 1.0), (3.0, 3.0))).mean.interval == (1.5, 2)
