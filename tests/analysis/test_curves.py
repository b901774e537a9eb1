import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qscope.analysis.curves import CurveOptions, average, resample
from qscope.analysis.grouping import of_runs
from tests.analysis.made import make_run, make_series


def curve_of(runs, recorded, clocks=None, **options):
    series = {run.id: make_series(own) for run, own in zip(runs, recorded, strict=True)}
    return average(*of_runs(runs), series, clocks or {}, CurveOptions(**options))


def test_dense_points_are_averaged_and_sparse_ones_joined():
    x, y, edges = np.array([15.0, 20, 40]), np.array([1.0, 3, 7]), np.arange(0.0, 60, 10)
    assert resample(x, y, edges, 15, 40) == pytest.approx([np.nan, 2, 5, 7, np.nan], nan_ok=True)
    assert resample(x, y, edges, 0, 50) == pytest.approx([2, 2, 5, 7, 7])


def test_a_completed_seed_counts_to_the_end_however_early_its_last_episode_ended():
    runs = [make_run(seed=seed, step=2000, total_steps=2000) for seed in range(4)]
    points = [{20: 20, 1990: 25}, {20: 20, 1850: 196}, {20: 20, 1975: 33}, {20: 20, 1965: 63}]
    curve = curve_of(runs, points)
    assert (curve.x[-1], curve.count[-1], curve.mean[-1]) == (2000, 4, (25 + 196 + 33 + 63) / 4)
    # Also when the view begins after the good seed's last point.
    assert curve_of(runs, points, start=1900, end=2000, with_seeds=True).seeds[1].values == [196] * 50


def test_a_seed_whose_first_episode_is_long_counts_from_the_first_point_of_any():
    runs = [make_run(seed=0), make_run(seed=1)]
    curve = curve_of(runs, [{30: 10, 100: 10}, {90: 90}], points=4)
    assert (curve.count, curve.mean) == ([0, 2, 2, 2], [None, 50, 50, 50])


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from(["running", "paused", "stopped"]), st.integers(1, 100), st.integers(0, 99)),
        min_size=1,
        max_size=5,
    )
)
def test_a_seed_counts_exactly_as_far_as_it_has_trained(drawn):
    runs = [make_run(None, status, seed=seed, step=step) for seed, (status, step, _) in enumerate(drawn)]
    curve = curve_of(runs, [{1: 0, max(1, step - since): 1} for _, step, since in drawn], end=100, points=10)
    assert curve.count == [sum(run.step > start for run in runs) for start in range(0, 100, 10)]


def test_a_checkpoint_that_is_not_evaluated_yet_gets_no_score():
    runs = [make_run(seed=seed, checkpoint={"every": 25}) for seed in range(2)]
    curve = curve_of(runs, [{25: 1, 50: 2, 75: 3, 100: 4}, {25: 3, 50: 4}], points=4, is_evaluation=True)
    assert (curve.count, curve.mean) == ([2, 2, 1, 1], [2, 3, 3, 4])


def test_seeds_of_unequal_length_count_only_where_they_have_values():
    runs = [make_run(seed=0), make_run(seed=1, status="running", step=75)]
    runs.append(make_run(seed=2, status="failed", diverged=True, step=50))
    points = [{25: 1, 50: 2, 75: 3, 100: 4}, {25: 2, 50: 2, 75: 5}, {25: 3, 50: None}]
    curve = curve_of(runs, points, points=4, with_seeds=True)
    assert (curve.x, curve.count, curve.mean) == ([25, 50, 75, 100], [3, 2, 2, 1], [2, 2, 4, 4])
    # t(0.975, 2) · 1/√3 = 2.484; t(0.975, 1) · 1 = 12.706. Tied values have no band, nor has one seed.
    assert curve.high[:3] == pytest.approx([4.484, None, 16.706], abs=1e-3)
    assert (curve.low[3], curve.seeds[2].values) == (None, [3, None, None, None])
    assert [(ending.seed, ending.x, ending.cause) for ending in curve.endings] == [(2, 50, "diverged")]


@pytest.mark.parametrize("is_evaluation", [False, True])
def test_by_wall_time_each_run_keeps_its_own_clock_and_the_quick_one_stays(is_evaluation):
    fast, slow = runs = [make_run(seed=seed, checkpoint={"every": 50}) for seed in range(2)]
    clocks = {fast.id: [(0, 0), (100, 2)], slow.id: [(0, 0), (100, 4)]}
    points = [{50: 1, 100: 9}, {50: 1, 100: 3}]
    curve = curve_of(runs, points, clocks, axis="seconds", points=8, is_evaluation=is_evaluation)
    # The quick seed stays at 9 from 2 s on, while the slow one climbs from 1 to 3.
    assert (curve.x[-1], curve.count) == (4, [0] + [2] * 7)
    assert curve.mean[3::2] == [5, 5.5, 6]


def test_a_variant_that_ended_early_has_the_same_spans_as_the_rest():
    run = make_run(status="failed", step=20)
    curve = average(
        *of_runs([run]), {run.id: make_series({10: 1, 20: 3})}, {}, CurveOptions(points=4, furthest_step=100)
    )
    assert (curve.x, curve.mean) == ([25, 50, 75, 100], [2, None, None, None])


def test_a_variant_that_has_not_started_has_no_values():
    run = make_run(status="queued", step=0)
    assert set(average(*of_runs([run]), {run.id: make_series({})}, {}, CurveOptions()).mean) == {None}
