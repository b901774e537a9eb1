"""Q*, for an environment that exposes its model as Gymnasium's toy ones do: P[s][a] = [(p, s′, r, ended)]."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_CELLS = 5000
_MOST_SWEEPS = 5000
_SETTLED = 1e-10


class Solution(NamedTuple):
    q: NDArray[np.float64]
    reachable: NDArray[np.bool_]  # the states that an action can ever be taken in


def solve(env: Any, cells: int, actions: int, gamma: float) -> Solution | None:
    """Value iteration. None without a model, or when the values do not settle."""
    if not 0 < cells <= _MOST_CELLS:
        return None
    try:
        outcomes = [
            (state * actions + action, *outcome)
            for state in range(cells)
            for action in range(actions)
            for outcome in env.P[state][action]
        ]
        pairs, chances, following, rewards, ended = np.array(outcomes, np.float64).T
    except (AttributeError, LookupError, TypeError, ValueError):
        return None
    pairs, following = pairs.astype(int), following.astype(int)
    values = np.zeros(cells)
    for _ in range(_MOST_SWEEPS):
        worth = chances * (rewards + gamma * (1 - ended) * values[following])
        q = np.bincount(pairs, worth, cells * actions).reshape(cells, actions)
        values, before = q.max(1), values
        if np.abs(values - before).max() < _SETTLED:
            break
    else:
        return None
    reachable = np.asarray(getattr(env, "initial_state_distrib", np.ones(cells))) > 0
    goes_on = (chances > 0) & (ended == 0)
    while not reachable[entered := following[goes_on & reachable[pairs // actions]]].all():
        reachable[entered] = True
    return Solution(q.astype(np.float64), reachable)
