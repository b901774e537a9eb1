"""C51 (Bellemare, Dabney and Munos 2017): a softmax over evenly spaced returns, called atoms."""

import torch
from torch import Tensor

from qscope.config.heads import CategoricalHead
from qscope.learning.heads.distribution import Distribution, Returns
from qscope.learning.heads.return_range import FollowsReturns

_MARGIN = 1 / 8  # of the returns seen, at each end: a better policy may get more than any so far


def project(returns: Returns, atoms: Tensor) -> Tensor:
    """Share each value's probability between the atoms on either side of it, the nearer getting more.

    A value that is on an atom gives it everything, and one beyond the range goes to the edge.
    """
    last = len(atoms) - 1
    positions = ((returns.values - atoms[0]) * (last / (atoms[-1] - atoms[0]))).clamp(0, last)
    below = positions.nan_to_num().floor().clamp_max(last - 1)
    to_above, index = returns.probabilities * (positions - below), below.long()
    projected = positions.new_zeros(len(positions), len(atoms))
    projected.scatter_add_(1, index, returns.probabilities - to_above)
    return projected.scatter_add_(1, index + 1, to_above)


class Categorical(Distribution, FollowsReturns):
    atoms: Tensor

    def __init__(self, config: CategoricalHead) -> None:
        super().__init__(config.atoms)
        low, high = (-1, 1) if config.low is None or config.high is None else (config.low, config.high)
        self.register_buffer("atoms", torch.linspace(low, high, config.atoms))

    def _stretch(self, low: float, high: float) -> None:
        margin = _MARGIN * (high - low)
        self.atoms.copy_(torch.linspace(low - margin, high + margin, self.size, dtype=torch.float64))

    def forward(self, outputs: Tensor) -> Tensor:
        return self.by_action(outputs).softmax(-1) @ self.atoms

    def returns(self, outputs: Tensor) -> Returns:
        return Returns(self.atoms.expand_as(outputs), outputs.softmax(-1))

    def target(self, returns: Returns) -> Tensor:
        return project(returns, self.atoms)

    def losses(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Cross-entropy. With a = softmax(outputs), its gradient is a − t, as in any softmax classifier."""
        return -(target * outputs.log_softmax(1)).sum(1)

    def surprises(self, losses: Tensor, target: Tensor) -> Tensor:
        """The KL divergence: cross-entropy less the target's own entropy, so 0 for a perfect prediction."""
        return losses + torch.xlogy(target, target).sum(1)
