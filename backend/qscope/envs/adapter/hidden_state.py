"""Whether one observation leaves out something that the one before it would show, such as a velocity."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rollout = tuple[Array, Array]  # an episode's observations, [step, feature], and the actions between them

_MOST_TERMS = 100  # that a change is predicted from
_UNEXPLAINED = 0.2  # of the variance of a feature's change


def hides_motion(rollouts: Sequence[Rollout]) -> bool:
    """Whether a feature's next change is hard to predict from the present, and far easier with the past."""
    triples = [
        (states[step - 1], states[step], states[step + 1], actions[step])
        for states, actions in rollouts
        for step in range(1, len(actions))
    ]
    if len(triples) < 2 * _MOST_TERMS:
        return False
    before, now, after, actions = map(np.array, zip(*triples, strict=True))
    changes, last_changes = _standardized(after - now), _standardized(now - before)
    now, chosen = _standardized(now), actions[:, None] == np.unique(actions)
    if now.shape[1] + chosen.shape[1] > _MOST_TERMS:
        return False
    # Products of features stand in for dynamics that are not linear, such as those of a sine and a cosine.
    first, second = np.triu_indices(now.shape[1])
    present = [now, chosen, *[now[:, first] * now[:, second]] * (len(first) <= _MOST_TERMS // 2)]
    alone = _unexplained(np.hstack(present), changes)
    # A feature's own last change is what gives its velocity.
    return any(
        _unexplained(np.hstack([*present, last_changes[:, [index]]]), changes)[index] < alone[index] / 2
        for index in np.flatnonzero(alone > _UNEXPLAINED)
    )


def _standardized(values: Array) -> Array:
    deviations = values.std(0)
    result: Array = (values - values.mean(0)) / np.where(deviations > 0, deviations, 1)
    return result


def _unexplained(terms: Array, targets: Array) -> Array:
    """By least squares, for each column of the targets."""
    result: Array = np.square(targets - terms @ np.linalg.lstsq(terms, targets)[0]).mean(0)
    return result
