"""What the distributional heads share: the Bellman update, applied to a whole distribution of returns."""

from abc import ABC, abstractmethod
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from qscope.learning import td
from qscope.learning.replay.buffer import Batch


class Returns(NamedTuple):
    """Distributions of returns, along the last axis."""

    values: Tensor
    probabilities: Tensor

    def mean(self) -> Tensor:
        return (self.values * self.probabilities).sum(-1)

    def deviation(self) -> Tensor:
        squares = (self.values - self.mean().unsqueeze(-1)).square()
        return (squares * self.probabilities).sum(-1).sqrt()


class Distribution(nn.Module, ABC):
    """A network's last layer. It reads `size` outputs for each action as a distribution, and gives its mean.

    So the whole network still maps states to Q-values, and only learning looks below this layer.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    @abstractmethod
    def returns(self, outputs: Tensor) -> Returns:
        """From [..., size]."""

    @abstractmethod
    def target(self, returns: Returns) -> Tensor:
        """These returns in the form that `losses` takes."""

    @abstractmethod
    def losses(self, outputs: Tensor, target: Tensor) -> Tensor:
        """One for each row of [batch, size]."""

    def surprises(self, losses: Tensor, target: Tensor) -> Tensor:
        """What prioritised replay goes by."""
        return losses

    def forward(self, outputs: Tensor) -> Tensor:
        return self.returns(self.by_action(outputs)).mean()

    def by_action(self, outputs: Tensor) -> Tensor:
        """[batch, actions, size]"""
        return outputs.view(len(outputs), -1, self.size)

    def described(self, outputs: Tensor) -> Returns:
        """Each action's returns for people to read: on the CPU, and in rising order."""
        values, probabilities = self.returns(self.by_action(outputs.detach()))
        # Quantiles can cross, but they are equally likely, and atoms are in order already.
        return Returns(values.sort(-1).values.cpu(), probabilities.cpu())

    def places_of(self, actions: Tensor) -> Tensor:
        return actions.view(-1, 1, 1).expand(-1, 1, self.size)

    def of_actions(self, outputs: Tensor, actions: Tensor) -> Tensor:
        """From each row, the outputs of that row's action."""
        return self.by_action(outputs).gather(1, self.places_of(actions)).squeeze(1)


def split_head(network: nn.Sequential) -> tuple[nn.Sequential, Distribution | None]:
    """The layers whose outputs the loss is taken of, and any distribution that reads them."""
    last, body = network[-1], cast(nn.Sequential, network[:-1])
    return (body, last) if isinstance(last, Distribution) else (network, None)


class Backup(NamedTuple):
    """Z(s, a) ← r + γ·Z(s′, a*)"""

    next_returns: Returns
    shifts: Tensor  # in Q-learning, the rewards
    returns: Returns  # the next returns, shrunk by the discounts and then shifted
    y: Tensor  # their mean


def back_up(
    rule: td.Rule, batch: Batch, online: td.QFunction, target_outputs: td.QFunction, head: Distribution
) -> Backup:
    """`head` is the target network's. Whatever the rule, the returns are shifted to have its y as mean."""
    outputs = target_outputs(batch.next_states)
    next_q = head.forward(outputs)
    choosing = online(batch.next_states) if rule is td.double_q_learning else next_q
    best = td.legal_only(choosing, batch.next_masks).argmax(1)
    shifts, y = batch.rewards, td.td_target(batch, td.q_of(next_q, best))
    if rule not in (td.q_learning, td.double_q_learning):

        def target(states: Tensor) -> Tensor:
            return next_q if states is batch.next_states else head.forward(target_outputs(states))

        usual, y = y, td.targets(rule, batch, online, target)
        shifts = shifts + (y - usual)
    values, probabilities = next_returns = head.returns(head.of_actions(outputs, best))
    moved = torch.addcmul(shifts.unsqueeze(1), batch.discounts.unsqueeze(1), values)
    return Backup(next_returns, shifts, Returns(moved, probabilities), y)
