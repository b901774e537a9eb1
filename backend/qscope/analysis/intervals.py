"""95% intervals that hold with a handful of seeds. scripts/check_intervals.py measures their coverage."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qscope.protocol.rest.comparison import Interval

Array = NDArray[np.float64]


def _t_quantile(freedom: Any) -> Any:
    from scipy.special import stdtrit  # slow to import, which start-up should not pay for

    return stdtrit(freedom, 0.975)


def _moments(sample: Array) -> tuple[Any, Any, Any]:
    """Down each column: how many values, and unbiased estimates of their mean's variance and third moment."""
    count = np.isfinite(sample).sum(0)
    shifted = sample - np.fmax.reduce(sample)  # so that equal values have a variance of exactly 0
    gaps = shifted - np.nansum(shifted, 0) / count
    pairs = count * (count - 1)
    return count, np.nansum(gaps**2, 0) / pairs, np.nansum(gaps**3, 0) / pairs / np.maximum(count - 2, 1)


@np.errstate(all="ignore")
def t_margins(samples: Sequence[Array], allow_for_skew: bool = True) -> tuple[Array, Array]:
    """How far an interval reaches below and above the sum of the means of independent samples.

    For one sample this is Student's t, and for several Welch's. A row is a seed, each column gets its own
    margins, and NaN is a missing value. Margins are NaN where a sample has one value, or where no sample
    has any spread: seeds that all agree do not show that the next one would.
    """
    counts, variances, thirds = np.stack([_moments(sample) for sample in samples], 1)
    variance, fewest = variances.sum(0), counts.min(0)
    freedom = 1 / ((variances / variance) ** 2 / (counts - 1)).sum(0)
    # A small sample whose seeds happen to agree would borrow the degrees of freedom of a large one.
    # Samples of equal size never reach this cap.
    t = _t_quantile(np.minimum(freedom, ((fewest - 1) * fewest / counts).sum(0)))
    # A few seeds tend to miss a long tail, so its side is stretched by the Cornish–Fisher term for skew.
    stretch = thirds.sum(0) / variance**1.5 * (2 * t**2 + 1) / 6 if allow_for_skew else 0
    error = np.sqrt(variance)
    return (t + np.maximum(-stretch, 0)) * error, (t + np.maximum(stretch, 0)) * error


def t_interval(centre: float, samples: Sequence[Array], allow_for_skew: bool = True) -> Interval | None:
    below, above = t_margins(samples, allow_for_skew)
    low, high = float(centre - below), float(centre + above)
    return (low, high) if math.isfinite(high - low) else None


def wilson_interval(share: float, trials: int) -> Interval:
    """Wilson's score interval, which keeps its width at a share of 0 or 1."""
    prior = float(_t_quantile(math.inf)) ** 2 / trials
    centre = (share + prior / 2) / (1 + prior)
    margin = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return max(0, min(centre - margin, share)), min(1, max(centre + margin, share))
