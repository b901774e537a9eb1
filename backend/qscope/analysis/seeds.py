"""Statistics over seeds. Every interval is 95%, and None where the scores cannot support one."""

import math
from collections.abc import Sequence

import numpy as np

from qscope.analysis.intervals import Array, t_interval, wilson_interval
from qscope.config.experiments.request import Direction
from qscope.protocol.rest.comparison import Aggregate, Estimate

ENOUGH_SEEDS = 5  # to rank variants by

Scores = Sequence[float]


def deviation(scores: Scores) -> float:
    """Measured from one of the scores, so that equal ones give exactly 0."""
    return float(np.std(np.subtract(scores, scores[0]), ddof=1))


def _arrays(games: Sequence[Scores]) -> list[Array]:
    return [np.array(scores, float) for scores in games]


def mean_of_means(games: Sequence[Scores]) -> Estimate:
    shares = [scores / len(games) for scores in _arrays(games)]
    value = float(sum(share.mean() for share in shares))
    return Estimate(value=value, interval=t_interval(value, shares))


def welch_difference(scores: Scores, others: Scores) -> Estimate:
    """The difference of two means, whose samples may differ in spread and in size."""
    ours, theirs = _arrays([scores, others])
    # With no spread, even a rounding error would count as a difference.
    is_even = math.isclose(ours.mean(), theirs.mean(), rel_tol=1e-12)
    value = 0.0 if is_even else float(ours.mean() - theirs.mean())
    return Estimate(value=value, interval=t_interval(value, [ours, -theirs], allow_for_skew=False))


def direction(estimate: Estimate, even: float = 0) -> Direction:
    """On which side of `even` the whole interval lies. Where no seed differs, the value stands for it."""
    low, high = estimate.interval or (estimate.value, estimate.value)
    return "higher" if low > even else "lower" if high < even else "unclear"


def interquartile_mean(games: Sequence[Scores]) -> Estimate:
    """The mean of the middle half of all the games' scores.

    Its error is that of the winsorised scores, as in Yuen's test, but found within each game. They are
    clipped one score further out than they are trimmed, or a few seeds would give too narrow an interval.
    """
    pooled = np.sort(np.concatenate(games))
    cut = len(pooled) // 4
    middle = pooled[cut : len(pooled) - cut]
    value = float(middle.mean())
    if len(pooled) < ENOUGH_SEEDS:
        return Estimate(value=value, interval=None)
    clipped = [scores.clip(pooled[cut - 1], pooled[-cut]) for scores in _arrays(games)]
    return Estimate(value=value, interval=t_interval(value, [c * len(c) / len(middle) for c in clipped]))


def median_of_means(games: Sequence[Scores]) -> Estimate:
    """Its interval runs from the median of the games' lower limits to the median of their upper ones."""
    means = [mean_of_means([scores]) for scores in games]
    value = float(np.median([mean.value for mean in means]))
    low, high = np.median([mean.interval or (-math.inf, math.inf) for mean in means], 0).tolist()
    return Estimate(value=value, interval=(low, high) if math.isfinite(high - low) else None)


def optimality_gap(games: Sequence[Scores]) -> Estimate:
    return mean_of_means([[max(1 - score, 0) for score in scores] for scores in games])


def probability_of_improvement(games: Sequence[Scores], rivals: Sequence[Scores]) -> Estimate:
    """The chance that a run beats a rival's on a game picked at random: Mann and Whitney's U, as a share.

    Whatever the scores' distribution, U varies no more than the share of wins in as many independent
    matches as the smaller side has seeds. So it gets the interval of such a share.
    """
    matches = [np.subtract.outer(ours, theirs) for ours, theirs in zip(games, rivals, strict=True)]
    value = float(np.mean([(np.sign(gaps).mean() + 1) / 2 for gaps in matches]))
    fewest = min(map(len, [*games, *rivals]))
    trials = fewest * len(games)
    is_enough = fewest > 1 and trials >= ENOUGH_SEEDS
    return Estimate(value=value, interval=wilson_interval(value, trials) if is_enough else None)


def aggregate(games: Sequence[Scores]) -> Aggregate:
    """Normalised scores over several games: the four figures of Agarwal et al. (2021)."""
    return Aggregate(
        runs=sum(map(len, games)),
        iqm=interquartile_mean(games),
        mean=mean_of_means(games),
        median=median_of_means(games),
        optimality_gap=optimality_gap(games),
    )
