"""A distributional head's returns, in the form that they are sent in."""

import math

import numpy as np
from numpy.typing import NDArray

from qscope.envs.base import Observation
from qscope.learning.heads.distribution import Returns
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.rest.resources import ReturnDistribution

_MOST_ACTIONS = 18  # all of an Atari joystick's
_MOST_VALUES = 64
_DIGITS = 4


def listed(returns: Returns) -> list[ReturnDistribution]:
    """One for each row."""
    rows = zip(returns.values.tolist(), returns.probabilities.tolist(), strict=True)
    return [ReturnDistribution(values=values, probabilities=chances) for values, chances in rows]


def for_a_frame(
    approximator: Approximator, state: Observation, q_values: NDArray[np.float32]
) -> list[ReturnDistribution | None] | None:
    """Small enough to send at every step. `q_values` has −∞ for illegal actions."""
    if (returns := approximator.returns(state[None])) is None:
        return None
    values, chances = (part[0].double().numpy() for part in returns)
    # Neighbours are merged, which leaves atoms evenly spaced and quantiles with the same mean.
    starts = np.arange(0, values.shape[1], math.ceil(values.shape[1] / _MOST_VALUES))
    values = np.add.reduceat(values, starts, 1) / np.diff(starts, append=values.shape[1])
    chances = np.add.reduceat(chances, starts, 1).round(_DIGITS)
    if 0 < (width := float(np.ptp(values))) < math.inf:
        values = values.round(_DIGITS - math.floor(math.log10(width)))
    best = set(np.argsort(-q_values, kind="stable")[:_MOST_ACTIONS].tolist())
    return [
        ReturnDistribution(values=values[action].tolist(), probabilities=chances[action].tolist())
        if action in best and q != -math.inf
        else None
        for action, q in enumerate(q_values)
    ]
