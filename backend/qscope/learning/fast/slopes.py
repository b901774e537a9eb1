"""Each built-in loss's derivative, written out."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.quantile import Quantile

# Of each of td.LOSSES, as a function of the error.
SLOPES: dict[str, Callable[[Tensor], Tensor]] = {
    "mse": lambda errors: errors + errors,
    "huber": lambda errors: errors.clamp(-1, 1),
}


def _categorical(head: Categorical, outputs: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """a − t"""
    logarithms = outputs.log_softmax(1)
    return -(target * logarithms).sum(1), logarithms.exp_().sub_(target)


def _quantile(head: Quantile, outputs: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Each target value pushes a quantile with a strength of at most τ from above, or 1 − τ from below."""
    excess = outputs.unsqueeze(2) - target.unsqueeze(1)  # [batch, quantile, target value]
    pushes = excess.clamp(-head.kappa, head.kappa) if head.kappa else excess.sign()
    if head.kappa:
        excess.sub_(pushes, alpha=0.5)  # Huber's loss is push × (excess − push/2)
    # τ·push, and (1 − 2τ)·push more where that is positive.
    taus = head.taus.unsqueeze(1)
    pushes = pushes.relu().mul_(1 - 2 * taus).addcmul_(pushes, taus)
    scale = 1 / (head.size * (head.kappa or 1))
    return excess.mul_(pushes).sum((1, 2)).mul_(scale), pushes.sum(2).mul_(scale)


# Of a distributional head: (head, outputs, target) → each transition's loss, and its slope by each output.
HEAD_SLOPES: dict[type[nn.Module], Callable[[Any, Tensor, Tensor], tuple[Tensor, Tensor]]] = {
    Categorical: _categorical,
    Quantile: _quantile,
}
