"""Drawing in proportion to weights that keep changing, a whole batch at a time."""

import math

import torch
from torch import Tensor

_BRANCHES = 16
_WIDEST_TOP = 4096
_JUST_BELOW_ONE = 1 - 1e-12


class SumTree:
    """Each node holds the sum of its children. It is wide and shallow, as each level costs a few calls.

    Sums are always recomputed from the children, so they never drift, and the leaves alone restore the tree.
    """

    def __init__(self, size: int, device: torch.device) -> None:
        depth = 0
        while size > _WIDEST_TOP * _BRANCHES**depth:
            depth += 1
        top = math.ceil(size / _BRANCHES**depth)
        self._levels = [
            torch.zeros(top * _BRANCHES**level, dtype=torch.float64, device=device)
            for level in range(depth + 1)
        ]
        self._families = [level.view(-1, _BRANCHES) for level in self._levels[1:]]
        self._branches = torch.tensor(_BRANCHES, device=device)
        self.leaves = self._levels[-1]

    def set(self, slots: Tensor, weights: Tensor) -> None:
        self.leaves.index_put_((slots,), weights)
        for parents, families in zip(self._levels[-2::-1], self._families[::-1], strict=True):
            slots = slots.div(self._branches, rounding_mode="trunc")
            parents.index_put_((slots,), families.index_select(0, slots).sum(1))

    def find(self, fractions: Tensor) -> Tensor:
        """For each fraction in [0, 1], the leaf at that point of the running total. Never a zero leaf."""
        weights = self._levels[0]
        running = weights.cumsum(0)
        point = fractions.clamp(0, _JUST_BELOW_ONE).unsqueeze(1) * running[-1]
        node = child = torch.searchsorted(running, point, right=True)
        for families in self._families:
            # How far into the chosen node the point lies, as a fraction, which rounding cannot push outside.
            pick = torch.take if running.ndim == 1 else _take_from_rows
            weight = pick(weights, child)
            fraction = ((point - pick(running, child) + weight) / weight).clamp_(0, _JUST_BELOW_ONE)
            weights = families.index_select(0, node.view(-1))
            running = weights.cumsum(1)
            point = fraction * running[:, -1:]
            child = torch.searchsorted(running, point, right=True)
            node = torch.add(child, node, alpha=_BRANCHES)
        return node.view(-1)


def _take_from_rows(table: Tensor, columns: Tensor) -> Tensor:
    return table.gather(1, columns)
