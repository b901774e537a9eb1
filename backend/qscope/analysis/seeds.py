"""Statistics over seeds. Every interval is 95%, and None where there is too little to make one from."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qscope.schema.comparison import Aggregate, Estimate, Interval

CONFIDENCE = 0.95
ENOUGH_SEEDS = 5  # below this a bootstrap has too few distinct resamples, and its interval is far too narrow

_RESAMPLES = 2000

Scores = tuple[float, ...]
Array = NDArray[np.float64]


def _stats() -> Any:
    from scipy import stats  # takes most of a second, which start-up should not pay

    return stats


def t_margin(error: Any, freedom: Any) -> Any:
    return _stats().t.ppf((1 + CONFIDENCE) / 2, freedom) * error


def deviation(scores: Sequence[float]) -> float:
    """Measured from one of the scores, so that equal ones give exactly 0."""
    return float(np.std(np.subtract(scores, scores[0]), ddof=1))


def _around(centre: float, margin: float) -> Interval | None:
    return (centre - margin, centre + margin) if math.isfinite(abs(centre) + margin) else None


def mean_interval(scores: Sequence[float]) -> Interval | None:
    """Student's t interval. Tied scores all count, and equal ones give an interval of no width."""
    if len(scores) < 2:
        return None
    error = deviation(scores) / math.sqrt(len(scores))
    return _around(float(np.mean(scores)), t_margin(error, len(scores) - 1))


def welch_difference(scores: Sequence[float], others: Sequence[float]) -> Estimate:
    """The difference of two means, whose samples may differ in spread and in size."""
    samples = (scores, others)
    ours, theirs = (float(np.mean(sample)) for sample in samples)
    # With no spread, even a rounding error would count as a clear difference.
    difference = 0.0 if math.isclose(ours, theirs, rel_tol=1e-12) else ours - theirs
    if min(map(len, samples)) < 2:
        return Estimate(value=difference, interval=None)
    errors = [deviation(sample) / math.sqrt(len(sample)) for sample in samples]
    if not (error := math.hypot(*errors)):  # where SciPy's own test answers NaN
        return Estimate(value=difference, interval=(difference, difference))
    freedom = 1 / sum(
        (part / error) ** 4 / (len(sample) - 1) for part, sample in zip(errors, samples, strict=True)
    )
    return Estimate(value=difference, interval=_around(difference, t_margin(error, freedom)))


def _bootstrap(statistic: Callable[..., Any], samples: Sequence[Scores], least: int) -> Estimate:
    """Each sample is resampled on its own. The same scores always give the same interval."""
    arrays = [np.array(sample, float) for sample in samples]
    value = float(statistic(*arrays, axis=-1))
    if min(map(len, samples)) < least:
        return Estimate(value=value, interval=None)
    resamples = _stats().bootstrap(
        arrays,
        statistic,
        n_resamples=_RESAMPLES,
        confidence_level=CONFIDENCE,
        method="percentile",
        vectorized=True,
        rng=np.random.default_rng(0),
    )
    return Estimate(value=value, interval=tuple(resamples.confidence_interval))


def _pooled_iqm(*games: Array, axis: int) -> Any:
    return _stats().trim_mean(np.concatenate(games, axis), 0.25, axis)


@lru_cache(maxsize=1024)  # a live page asks again every few seconds, and few scores have changed
def interquartile_mean(scores: Scores) -> Estimate:
    return _bootstrap(_pooled_iqm, [scores], ENOUGH_SEEDS)


@lru_cache(maxsize=1024)
def probability_of_improvement(games: tuple[Scores, ...], rivals: tuple[Scores, ...]) -> Estimate:
    """The chance that a run beats a rival's on a game picked at random: Mann and Whitney's U, as a share."""

    def chance(*samples: Array, axis: int) -> Any:
        wins = [
            _stats().mannwhitneyu(ours, theirs, axis=axis, method="asymptotic").statistic
            / (ours.shape[axis] * theirs.shape[axis])
            for ours, theirs in zip(samples[: len(games)], samples[len(games) :], strict=True)
        ]
        return np.mean(wins, 0)

    return _bootstrap(chance, games + rivals, ENOUGH_SEEDS if len(games) == 1 else 2)


@lru_cache(maxsize=256)
def aggregate(games: tuple[Scores, ...]) -> Aggregate:
    """Normalised scores over several games, as Agarwal et al. (2021) report them."""

    def mean(*samples: Array, axis: int) -> Any:
        return np.mean([sample.mean(axis) for sample in samples], 0)

    def median(*samples: Array, axis: int) -> Any:
        return np.median([sample.mean(axis) for sample in samples], 0)

    def gap(*samples: Array, axis: int) -> Any:
        return 1 - mean(*(np.minimum(sample, 1) for sample in samples), axis=axis)

    statistics = {"iqm": _pooled_iqm, "mean": mean, "median": median, "optimality_gap": gap}
    estimates = {name: _bootstrap(statistic, games, 2) for name, statistic in statistics.items()}
    return Aggregate(runs=sum(map(len, games)), **estimates)
