"""The temporal-difference rule: what Q(s, a) should have been, and the loss for having missed it."""

from collections.abc import Callable

import torch
from torch import Tensor

from qscope.learning.replay.buffer import Batch

QFunction = Callable[[Tensor], Tensor]  # from states to Q-values, [batch, actions]
Rule = Callable[[Batch, QFunction, QFunction], Tensor]  # (batch, online, target) → y
Loss = Callable[[Batch, QFunction, Tensor], Tensor]  # (batch, online, y) → a loss for each transition


def q_of(q_values: Tensor, actions: Tensor) -> Tensor:
    """Q(s, a): from each row, the value of that row's action."""
    return q_values.gather(1, actions.unsqueeze(1)).squeeze(1)


def td_target(batch: Batch, next_values: Tensor) -> Tensor:
    """y = r + γ·V(s′). The discount is 0 after a terminal step, and γⁿ after n rewards."""
    return torch.addcmul(batch.rewards, batch.discounts, next_values)


def q_learning(batch: Batch, online: QFunction, target: QFunction) -> Tensor:
    """DQN (Mnih et al. 2015): one network both picks the next action and scores it."""
    return td_target(batch, target(batch.next_states).amax(1))


def double_q_learning(batch: Batch, online: QFunction, target: QFunction) -> Tensor:
    """Double DQN (van Hasselt et al. 2016): the online network picks, the target network scores."""
    return td_target(batch, q_of(target(batch.next_states), online(batch.next_states).argmax(1)))


def huber(errors: Tensor) -> Tensor:
    """½δ² up to |δ| = 1, and a straight line beyond, so that no one transition can dominate a batch."""
    return torch.where(errors.abs() <= 1, errors.square() / 2, errors.abs() - 0.5)


RULES: dict[str, Callable[..., Tensor]] = {"q_learning": q_learning}
# Each is a function of the error Q(s, a) − y.
LOSSES: dict[str, Callable[[Tensor], Tensor]] = {"mse": torch.square, "huber": huber}
