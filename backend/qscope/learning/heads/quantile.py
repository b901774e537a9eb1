"""QR-DQN (Dabney, Rowland, Bellemare and Munos 2018): N equally likely returns, which need no range."""

import torch
from torch import Tensor

from qscope.config.heads import QuantileHead
from qscope.learning import td
from qscope.learning.heads.distribution import Distribution, Returns


class Quantile(Distribution):
    taus: Tensor  # output i should have a share τ = (i + ½)/N of the returns below it

    def __init__(self, config: QuantileHead) -> None:
        super().__init__(config.quantiles)
        self.kappa = config.kappa
        self.register_buffer("taus", (torch.arange(self.size) + 0.5) / self.size, persistent=False)

    def forward(self, outputs: Tensor) -> Tensor:
        return self.by_action(outputs).mean(-1)

    def returns(self, outputs: Tensor) -> Returns:
        return Returns(outputs, torch.full_like(outputs, 1 / self.size))

    def target(self, returns: Returns) -> Tensor:
        return returns.values

    def losses(self, outputs: Tensor, target: Tensor) -> Tensor:
        """Being below a target value costs τ times the error's size, and being above it 1 − τ times.

        The costs are averaged over the target's values, and summed over the quantiles.
        """
        errors = target.unsqueeze(1) - outputs.unsqueeze(2)  # [batch, quantile, target value]
        sizes = self.kappa * td.huber(errors / self.kappa) if self.kappa else errors.abs()
        weights = (self.taus.unsqueeze(1) - (errors < 0).float()).abs()
        return (weights * sizes).mean(2).sum(1)
