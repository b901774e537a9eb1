"""Metric series, with coarser and coarser summaries beside them so that a chart's cost never grows.

A point of level n + 1 summarises FAN_OUT neighbours of level n. Summaries are made in bulk now and
then; whatever they do not cover yet is read from the finer levels.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, cast

from sqlalchemy import ColumnElement, bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from qscope.errors import NotFoundError, unknown
from qscope.metrics import METRICS, Metric, describe_metric, is_built_in
from qscope.protocol.response_model import nan_if_null
from qscope.protocol.rest.resources import Series
from qscope.protocol.workers.events import MetricPoint
from qscope.store.columns import MAX_INTEGER, finite
from qscope.store.models import PointRow, RunRow, SeriesRow
from qscope.store.queries import fetch, insert_rows

FAN_OUT = 8
LEVELS = 8
SUMMARISE_EVERY = 4096  # points of a run

# Evaluation adds these after training has moved on, so they have no place in a stream ordered by step.
LATE_METRICS = ("eval_return", "predicted_q", "actual_return")


class Window(NamedTuple):
    step: int
    first_step: int
    mean: float | None
    min: float | None
    max: float | None
    samples: int


_WINDOWS = (
    select(*(PointRow.__table__.c[field] for field in Window._fields))
    .where(PointRow.series_id == bindparam("series"), PointRow.level == bindparam("level"))
    .where(PointRow.step.between(bindparam("start"), bindparam("end")))
    .order_by(PointRow.step)
)


def merge(windows: Sequence[Window]) -> Window:
    """One non-finite mean makes the whole mean non-finite, so a gap shows at every zoom."""
    if len(windows) == 1:
        return windows[0]
    steps, first_steps, means, lows, highs, counts = zip(*windows, strict=True)
    samples = sum(counts)
    mean = (
        None if None in means else finite(sum(m * (n / samples) for m, n in zip(means, counts, strict=True)))
    )
    low = min((value for value in lows if value is not None), default=None)
    high = max((value for value in highs if value is not None), default=None)
    if mean is not None and low is not None and high is not None:
        mean = min(max(mean, low), high)  # rounding can carry it just outside
    return Window(steps[-1], first_steps[0], mean, low, high, samples)


def series_ids(session: Session, run_id: int) -> dict[str, int]:
    rows = session.execute(
        select(SeriesRow.name, SeriesRow.id).filter_by(run_id=run_id).order_by(SeriesRow.id)
    )
    return dict(rows.all())


def add_series(session: Session, run_id: int, names: Iterable[str]) -> dict[str, int]:
    """The ids of all the run's series, once it has these too."""
    ids = series_ids(session, run_id)
    if new := [name for name in dict.fromkeys(names) if name not in ids]:
        session.add_all(SeriesRow(run_id=run_id, name=name) for name in new)
        ids = series_ids(session, run_id)
    return ids


def first_own_step(run: RunRow) -> int:
    """A fork's points before this step are its ancestors'. One made at step 0 has none of those."""
    return run.fork_step + 1 if run.fork_step else 0


def _windows(session: Session, series_id: int, level: int, start: int, end: int) -> list[Window]:
    """The windows of one level that lie wholly between two steps."""
    bounds: dict[str, Any] = {"series": series_id, "level": level, "start": start, "end": end}
    rows = cast(list[Window], session.connection().execute(_WINDOWS, bounds).all())
    return rows[1:] if rows and rows[0].first_step < start else rows


def append(session: Session, run: RunRow, points: Sequence[MetricPoint]) -> None:
    """Each series must get its points in order of step."""
    if not points:
        return
    ids = add_series(session, run.id, (point.name for point in points))
    rows = [
        (ids[name], 0, step, step, finite(mean), finite(low), finite(high), max(samples, 1))
        for name, step, mean, low, high, samples in points
    ]
    insert_rows(session, PointRow, rows)
    run.point_count += len(points)
    if run.point_count % SUMMARISE_EVERY < len(points):
        for series_id in ids.values():
            _summarise(session, series_id)


def merge_repeats(session: Session, run: RunRow, points: Sequence[MetricPoint]) -> list[MetricPoint]:
    """One point for each series and step. Any that is stored already, at the run's last step, is updated."""
    groups: dict[tuple[str, int], list[Window]] = {}
    for point in points:
        name, step = point.name, point.step
        window = Window(step, step, finite(point.mean), finite(point.min), finite(point.max), point.samples)
        groups.setdefault((name, step), []).append(window)
    ids, new = series_ids(session, run.id), []
    for (name, step), windows in groups.items():
        if step == run.step and name in ids and (stored := _windows(session, ids[name], 0, step, step)):
            merged = merge([*stored, *windows])._asdict()
            session.execute(
                update(PointRow).filter_by(series_id=ids[name], level=0, step=step).values(merged)
            )
        else:
            _, _, mean, low, high, samples = merge(windows)
            new.append(
                MetricPoint(name, step, nan_if_null(mean), nan_if_null(low), nan_if_null(high), samples)
            )
    return new


def _summarise(session: Session, series_id: int) -> None:
    for level in range(1, LEVELS):
        covered = session.scalar(select(func.max(PointRow.step)).filter_by(series_id=series_id, level=level))
        below = _windows(session, series_id, level - 1, 0 if covered is None else covered + 1, MAX_INTEGER)
        groups = [below[end - FAN_OUT : end] for end in range(FAN_OUT, len(below) + 1, FAN_OUT)]
        if not groups:
            return
        insert_rows(session, PointRow, [(series_id, level, *merge(group)) for group in groups])


def _cover(session: Session, series_id: int, level: int, start: int, end: int, enough: int) -> list[Window]:
    """Every point between two steps, in the coarsest windows of which there are `enough`."""
    body = _windows(session, series_id, level, start, end)
    if level == 0:
        return body
    if len(body) < enough:
        return _cover(session, series_id, level - 1, start, end, enough)
    head = _cover(session, series_id, level - 1, start, body[0].first_step - 1, 1)
    tail = _cover(session, series_id, level - 1, body[-1].step + 1, end, 1)
    return head + body + tail


def read(
    session: Session,
    run_id: int,
    name: str,
    points: int,
    start: int = 0,
    end: int | None = None,
    inherited: bool = False,
) -> Series:
    """The run's own points, or else those that it `inherited` as a fork."""
    own = first_own_step(fetch(session, RunRow, run_id))
    series_id = series_ids(session, run_id).get(name)
    if series_id is None:
        return Series(step=[], mean=[], min=[], max=[])
    end = MAX_INTEGER if end is None else end
    start, end = (start, min(end, own - 1)) if inherited else (max(start, own), end)
    windows = _cover(session, series_id, LEVELS - 1, start, end, enough=math.ceil(points / 2))
    if len(windows) > points:
        edges = (len(windows) * index // points for index in range(points + 1))
        windows = [merge(windows[left:right]) for left, right in pairwise(edges)]
    steps, _, means, lows, highs, _ = zip(*windows, strict=True) if windows else [()] * len(Window._fields)
    return Series(step=list(steps), mean=list(means), min=list(lows), max=list(highs))


def recorded_names(session: Session, run_ids: Collection[int], is_owner: bool = True) -> set[str]:
    """The names that a watched loop chose for its metrics are for the owner alone."""
    query = select(SeriesRow.name).where(SeriesRow.run_id.in_(run_ids))
    if not is_owner:
        trained_here = select(RunRow.id).where(RunRow.watched.is_(None))
        query = query.where(SeriesRow.run_id.in_(trained_here) | SeriesRow.name.in_(METRICS))
    return set(session.scalars(query.distinct()))


def check_metric(session: Session, run_ids: Collection[int], name: str, is_owner: bool = True) -> None:
    """A built-in metric may have no points yet. Any other must have been reported by one of these runs."""
    recorded = recorded_names(session, run_ids, is_owner)
    if not (is_built_in(name) or name in recorded):
        raise NotFoundError(unknown("metric", name, [*METRICS, *recorded]))


def list_metrics(session: Session, run_id: int, is_owner: bool = True) -> list[Metric]:
    fetch(session, RunRow, run_id)
    shown = recorded_names(session, [run_id], is_owner)
    return [describe_metric(name) for name in series_ids(session, run_id) if name in shown]


def read_training_points(
    session: Session, run_id: int, after: int, end: int, limit: int
) -> tuple[list[MetricPoint], int]:
    """The points after a step, stopping short of `end` if a series has too many; and where they stop."""
    after = max(after, first_own_step(fetch(session, RunRow, run_id)) - 1)
    ids = {name: key for name, key in series_ids(session, run_id).items() if name not in LATE_METRICS}
    for series_id in ids.values():
        later = select(PointRow.step).filter_by(series_id=series_id, level=0).where(PointRow.step > after)
        last = session.scalar(later.order_by(PointRow.step).offset(limit - 1).limit(1))
        end = end if last is None else min(end, last)
    points = [
        MetricPoint(name, step, nan_if_null(mean), nan_if_null(low), nan_if_null(high), samples)
        for name, series_id in ids.items()
        for step, _, mean, low, high, samples in _windows(session, series_id, 0, after + 1, end)
    ]
    return points, end


def of_run(run_id: int) -> ColumnElement[bool]:
    return PointRow.series_id.in_(select(SeriesRow.id).filter_by(run_id=run_id))


def rewind(session: Session, run: RunRow, step: int) -> None:
    """A summary that ends by `step` holds nothing later, so it stays true."""
    for level in range(LEVELS):
        later = delete(PointRow).where(of_run(run.id), PointRow.level == level, PointRow.step > step)
        removed = session.connection().execute(later).rowcount
        if level == 0:
            run.point_count -= removed
