import numpy as np
import pytest

from qscope.analysis.curves import View, average, resample
from qscope.analysis.grouping import of_runs
from tests.analysis.made import make_run, make_series


def test_dense_points_are_averaged_and_sparse_ones_joined():
    x, y = np.array([15.0, 20, 40]), np.array([1.0, 3, 7])
    assert resample(x, y, np.arange(0.0, 60, 10)) == pytest.approx([np.nan, 2, 5, 7, np.nan], nan_ok=True)


def test_seeds_of_unequal_length_count_only_where_they_have_values():
    runs = [make_run(seed=0), make_run(seed=1, status="running", step=75)]
    runs.append(make_run(seed=2, status="failed", diverged=True, step=50))
    points = [{25: 1, 50: 2, 75: 3, 100: 4}, {25: 2, 50: 2, 75: 5}, {25: 3, 50: None}]
    series = {run.id: make_series(own) for run, own in zip(runs, points, strict=True)}
    curve = average(*of_runs(runs), series, {}, View(points=4, with_seeds=True))
    assert (curve.x, curve.count, curve.mean) == ([25, 50, 75, 100], [3, 2, 2, 1], [2, 2, 4, 4])
    # t(0.975, 2) · 1/√3 = 2.484; tied values have no width; t(0.975, 1) · 1 = 12.706; one seed has no band.
    assert curve.high[:3] == pytest.approx([4.484, 2, 16.706], abs=1e-3)
    assert (curve.low[3], curve.seeds[2].values) == (None, [3, None, None, None])
    assert [(ending.seed, ending.x, ending.cause) for ending in curve.endings] == [(2, 50, "diverged")]


def test_by_wall_time_each_run_keeps_its_own_clock():
    fast, slow = make_run(seed=0), make_run(seed=1)
    series = {run.id: make_series({50: 1, 100: 3}) for run in (fast, slow)}
    clocks = {fast.id: [(0, 0), (100, 2)], slow.id: [(0, 0), (100, 4)]}
    curve = average(*of_runs([fast, slow]), series, clocks, View("seconds", points=4))
    assert (curve.x, curve.count, curve.mean) == ([1, 2, 3, 4], [1, 2, 1, 1], [1, 2, 2, 3])


def test_a_variant_that_ended_early_has_the_same_spans_as_the_rest():
    run = make_run(status="failed", step=20)
    curve = average(
        *of_runs([run]), {run.id: make_series({10: 1, 20: 3})}, {}, View(points=4, furthest_step=100)
    )
    assert (curve.x, curve.mean) == ([25, 50, 75, 100], [2, None, None, None])


def test_a_variant_that_has_not_started_has_no_values():
    run = make_run(status="queued", step=0)
    assert set(average(*of_runs([run]), {run.id: make_series({})}, {}, View()).mean) == {None}
