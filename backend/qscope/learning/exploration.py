"""Choosing actions. Each rule spends one uniform number a move, so that the numbers can be made ahead."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Move = tuple[int, bool]  # the action, and whether it was exploratory
QValues = Callable[[], NDArray[np.float32]]  # a row for each move; only called when it is needed


def epsilon_greedy(q_values: QValues, actions: int, epsilon: float, chances: Sequence[float]) -> list[Move]:
    best = q_values().argmax(1).tolist() if max(chances) >= epsilon else []
    # A number below ε is still uniform below ε, so it picks the random action too.
    return [
        (int(chance / epsilon * actions) % actions, True) if chance < epsilon else (best[index], False)
        for index, chance in enumerate(chances)
    ]


def softmax(q_values: QValues, actions: int, temperature: float, chances: Sequence[float]) -> list[Move]:
    """Boltzmann exploration. A move counts as exploratory when it is not the greedy one."""
    q = q_values().astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        cumulative = np.exp((q - q.max(1, keepdims=True)) / max(temperature, 1e-12)).cumsum(1)
    drawn = (cumulative[:, :-1] <= cumulative[:, -1:] * np.array(chances)[:, None]).sum(1)
    return list(zip(drawn.tolist(), (drawn != q.argmax(1)).tolist(), strict=True))


RULES = {"epsilon_greedy": epsilon_greedy, "softmax": softmax}
