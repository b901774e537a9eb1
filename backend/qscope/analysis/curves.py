"""Learning curves averaged over seeds, whose points need not fall at the same steps or times."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qscope.analysis.grouping import Variant, never_trained
from qscope.analysis.seeds import Array, t_margin
from qscope.schema.comparison import Axis, Curve, Ending, SeedCurve
from qscope.schema.resources import Run, Series

Clock = Sequence[tuple[int, float]]  # steps, in order, and the seconds of training by each


@dataclass(frozen=True)
class View:
    axis: Axis = "step"
    points: int = 50
    start: float = 0
    end: float | None = None
    with_seeds: bool = False
    furthest_step: int = 0  # of any variant, so that one which ended early is smoothed like the rest


def resample(x: Array, y: Array, edges: Array) -> Array:
    """The mean of the points in each span; where a span has none, the line between its neighbours.

    NaN beyond the first and last points, and wherever a value was not finite.
    """
    spans = len(edges) - 1
    if not len(x):
        return np.full(spans, np.nan)
    span = np.searchsorted(edges, x) - 1
    inside = (span >= 0) & (span < spans)
    counts = np.bincount(span[inside], minlength=spans)
    sums = np.bincount(span[inside], y[inside], spans)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.interp(edges[1:], x, y, np.nan, np.nan))


def mean_and_margin(values: Array) -> tuple[NDArray[np.intp], Array, Array]:
    """Over the rows that have a value in each column: their count, their mean, and Student's margin."""
    known = np.ma.masked_invalid(values)
    count = known.count(0)
    error = known.std(0, ddof=1).filled(np.nan) / np.sqrt(np.maximum(count, 1))
    return count, known.mean(0).filled(np.nan), t_margin(error, count - 1)


def _listed(values: Array) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _round_up(reached: float) -> float:
    """The spans keep still while runs advance, so that a live curve grows and does not shimmer."""
    return float(2 ** (math.ceil(4 * math.log2(max(reached, 1e-3))) / 4))


def average(variant: Variant, series: Mapping[int, Series], clocks: Mapping[int, Clock], view: View) -> Curve:
    """`series` and `clocks` are by run id."""

    def place(run: Run, steps: Sequence[int]) -> Array:
        if view.axis == "step":
            return np.array(steps, float)
        clock = np.array(clocks[run.id], float)
        return np.asarray(np.interp(steps, clock[:, 0], clock[:, 1]))

    reached = {run.id: float(place(run, [run.step])[0]) for run in variant.runs}
    end = view.end or _round_up(max(reached.values()))
    if view.axis == "step" and not view.end:
        end = min(
            max(end, _round_up(view.furthest_step)), max(run.config.total_steps for run in variant.runs)
        )
    edges = np.linspace(view.start, max(end, view.start), view.points + 1)
    values = np.array(
        [
            resample(place(run, series[run.id].step), np.array(series[run.id].mean, float), edges)
            for run in variant.runs
        ]
    )
    count, mean, margin = mean_and_margin(values)
    return Curve(
        x=edges[1:].tolist(),
        count=count.tolist(),
        mean=_listed(mean),
        low=_listed(mean - margin),
        high=_listed(mean + margin),
        seeds=[
            SeedCurve(run_id=run.id, seed=run.config.seed, values=_listed(row))
            for run, row in zip(variant.runs, values, strict=True)
            if view.with_seeds
        ],
        endings=[
            Ending(seed=run.config.seed, x=reached[run.id], cause="diverged" if run.diverged else run.status)
            for run in variant.runs
            if run.status in ("failed", "stopped") and not never_trained(run)
        ],
    )
