import math
import random

import pytest

from qscope.errors import NotFoundError
from qscope.store.models import RunRow
from qscope.store.records import series
from tests.support.records import point, record_points, start_run


def check_summarises(found, raw, most):
    """The naive twin: each window must hold exactly the raw points since the window before."""
    assert len(found.step) <= most
    assert len(found.step) >= min(len(raw), most // 2)
    remaining = iter(raw)
    for step, mean, low, high in zip(found.step, found.mean, found.min, found.max, strict=True):
        window = []
        while not window or window[-1].step < step:
            window.append(next(remaining))
        assert window[-1].step == step
        assert (low, high) == (min(p.min for p in window), max(p.max for p in window))
        assert mean == pytest.approx(sum(p.mean * p.samples for p in window) / sum(p.samples for p in window))
    assert next(remaining, None) is None


@pytest.mark.parametrize("seed", range(3))
def test_any_zoom_equals_a_naive_summary_through_appends_and_rewinds(session, seed):
    rng, run_id, raw = random.Random(seed), start_run(session), []
    for _ in range(6):
        step = raw[-1].step if raw else 0
        fresh = [
            point(step := step + rng.randint(1, 9), rng.gauss(0, 1), samples=rng.randint(1, 5))
            for _ in range(rng.randint(500, 5000))
        ]
        record_points(session, run_id, fresh)
        raw += fresh
        if rng.random() < 0.4:
            cut = rng.randint(step // 2, step)
            series.rewind(session, session.get(RunRow, run_id), cut)
            raw = [kept for kept in raw if kept.step <= cut]
        for most in (1, 2, 7, 100, 1000):
            start, end = sorted(rng.choices(range(step + 50), k=2))
            check_summarises(series.read(session, run_id, "loss", most), raw, most)
            zoomed = series.read(session, run_id, "loss", most, start, end)
            check_summarises(zoomed, [inside for inside in raw if start <= inside.step <= end], most)


@pytest.mark.parametrize("length", [50_000, pytest.param(1_000_000, marks=pytest.mark.slow)])
def test_one_spike_shows_at_every_zoom_and_few_rows_are_read(session, length, monkeypatch):
    run_id, spike = start_run(session), length * 2 // 3
    for first in range(1, length, 10_000):
        steps = range(first, first + 10_000)
        record_points(session, run_id, [point(step, 99.0 if step == spike else 1.0) for step in steps])
    rows_read, read_windows = [], series._windows
    monkeypatch.setattr(
        series, "_windows", lambda *args: rows_read.extend(rows := read_windows(*args)) or rows
    )
    for reach in (3, 100, 3000, 20_000, length):
        rows_read.clear()
        found = series.read(session, run_id, "loss", 200, max(0, spike - reach), spike + reach)
        assert found.max.count(99.0) == 1
        assert len(rows_read) < 200 * series.FAN_OUT


def test_a_non_finite_value_leaves_a_gap_at_every_zoom(session):
    run_id = start_run(session)
    values = [1.0, 2.0, math.inf, math.nan, 1e308, 1e308]
    record_points(session, run_id, [point(step, value) for step, value in enumerate(values, 1)])
    assert series.read(session, run_id, "loss", 10).mean == [1, 2, None, None, 1e308, 1e308]
    assert series.read(session, run_id, "loss", 3).mean == [1.5, None, 1e308]
    whole = series.read(session, run_id, "loss", 1)
    assert (whole.mean, whole.min, whole.max) == ([None], [1], [1e308])


def test_a_known_metric_with_no_points_is_empty_and_an_unknown_one_is_missing(session):
    run_id = start_run(session)
    assert series.read(session, run_id, "td_error", 10).step == []
    series.check_metric(session, [run_id], "td_error")
    with pytest.raises(NotFoundError):
        series.check_metric(session, [run_id], "td_eror")
