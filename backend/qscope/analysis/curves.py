"""Learning curves averaged over seeds, whose points need not fall at the same steps or times.

A mean jumps wherever a seed joins or leaves it, and which seeds have a point at either end depends on their
scores: a good CartPole episode is a long one. So a seed counts over all that it has trained, not only
between its first point and its last.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qscope.analysis.grouping import Variant, never_trained
from qscope.analysis.intervals import Array, t_margins
from qscope.protocol.rest.comparison import Axis, Curve, Ending, SeedCurve
from qscope.protocol.rest.resources import Run, Series

Clock = Sequence[tuple[int, float]]  # steps, in order, and the seconds of training by each


@dataclass(frozen=True)
class CurveOptions:
    axis: Axis = "step"
    points: int = 50
    start: float = 0
    end: float | None = None
    with_seeds: bool = False
    furthest_step: int = 0  # of any variant, so that one which ended early is smoothed like the rest
    is_evaluation: bool = False  # the metric is measured on checkpoints, some time after they are saved


def resample(x: Array, y: Array, edges: Array, start: float, end: float) -> Array:
    """The mean of the points in each span; where a span has none, the line between its neighbours.

    The curve is level from `start` to its first point, and from its last point to `end`. It is NaN beyond
    those, and wherever a value was not finite.
    """
    spans = len(edges) - 1
    if not len(x):
        return np.full(spans, np.nan)
    span = np.searchsorted(edges, x) - 1
    inside = (span >= 0) & (span < spans)
    counts = np.bincount(span[inside], minlength=spans)
    sums = np.bincount(span[inside], y[inside], spans)
    width = edges[1] - edges[0]
    first, last = y[x <= x[0] + width].mean(), y[x >= x[-1] - width].mean()
    values = np.where(counts > 0, sums / np.maximum(counts, 1), np.interp(edges[1:], x, y, first, last))
    return np.where((edges[1:] >= start) & (edges[:-1] < end), values, np.nan)


def mean_and_band(values: Array) -> tuple[NDArray[np.intp], Array, Array, Array]:
    """Over the rows that have a value in each column: their count, their mean, and its interval's ends."""
    known = np.ma.masked_invalid(values)
    mean = known.mean(0).filled(np.nan)
    below, above = t_margins([known.filled(np.nan)])
    return known.count(0), mean, mean - below, mean + above


def _listed(values: Array) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _round_up(reached: float) -> float:
    """The spans keep still while runs advance, so that a live curve grows and does not shimmer."""
    return float(2 ** (math.ceil(4 * math.log2(max(reached, 1e-3))) / 4))


def _edges(variant: Variant, furthest: float, options: CurveOptions) -> Array:
    end = options.end or _round_up(furthest)
    if options.axis == "step" and not options.end:
        end = min(
            max(end, _round_up(options.furthest_step)), max(run.config.total_steps for run in variant.runs)
        )
    return np.linspace(options.start, max(end, options.start), options.points + 1)


def _is_fully_evaluated(run: Run, series: Series) -> bool:
    """Whether both the first and the last of its periodic checkpoints have their point."""
    every = run.config.checkpoint.every or 0
    first = (run.parent.step if run.parent else 0) + every
    return series.step[0] <= first and series.step[-1] + every > run.config.total_steps


def average(
    variant: Variant, series: Mapping[int, Series], clocks: Mapping[int, Clock], options: CurveOptions
) -> Curve:
    """`series` and `clocks` are by run id."""

    def place(run: Run, steps: Sequence[int]) -> Array:
        if options.axis == "step":
            return np.array(steps, float)
        clock = np.array(clocks[run.id], float)
        return np.asarray(np.interp(steps, clock[:, 0], clock[:, 1]))

    places = {run.id: place(run, series[run.id].step) for run in variant.runs}
    reached = {run.id: float(place(run, [run.step])[0]) for run in variant.runs}
    earliest = min((x[0] for x in places.values() if len(x)), default=0)
    furthest = max(reached.values())
    edges = _edges(variant, furthest, options)

    def row_of(run: Run) -> Array:
        x = places[run.id]
        # By wall time the quick seeds finish first, and what they reached still counts.
        start, end = earliest, furthest if run.step >= run.config.total_steps else reached[run.id]
        if options.is_evaluation and len(x) and not _is_fully_evaluated(run, series[run.id]):
            start, end = x[0], x[-1]  # one checkpoint's score does not stand in for another's
        return resample(x, np.array(series[run.id].mean, float), edges, start, end)

    values = np.array([row_of(run) for run in variant.runs])
    count, mean, low, high = mean_and_band(values)
    return Curve(
        x=edges[1:].tolist(),
        count=count.tolist(),
        mean=_listed(mean),
        low=_listed(low),
        high=_listed(high),
        seeds=[
            SeedCurve(run_id=run.id, seed=run.config.seed, values=_listed(row))
            for run, row in zip(variant.runs, values, strict=True)
            if options.with_seeds
        ],
        endings=[
            Ending(seed=run.config.seed, x=reached[run.id], cause="diverged" if run.diverged else run.status)
            for run in variant.runs
            if run.status in ("failed", "stopped") and not never_trained(run)
        ],
    )
