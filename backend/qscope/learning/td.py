"""The temporal-difference rule: from Q-values to ∂L/∂Q. The network takes it from there."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


def greedy_value(next_q: Tensor) -> Tensor:
    """DQN (Mnih et al. 2015): one network both picks the next action and scores it."""
    return next_q.amax(1, keepdim=True)


def double_value(next_q: Tensor, next_q_online: Tensor) -> Tensor:
    """Double DQN (van Hasselt et al. 2016): the online network picks, the target network scores."""
    return next_q.gather(1, next_q_online.argmax(1, keepdim=True))


def td_target(rewards: Tensor, discounts: Tensor, next_values: Tensor) -> Tensor:
    """y = r + γ·V(s′). The discount is 0 after a terminal step, and γⁿ after n rewards."""
    return torch.addcmul(rewards, discounts, next_values)


class Loss(NamedTuple):
    """A loss and its slope, as functions of the error Q(s, a) − y."""

    value: Callable[[Tensor], Tensor]
    slope: Callable[[Tensor], Tensor]


LOSSES = {
    "mse": Loss(torch.square, lambda error: error + error),
    "huber": Loss(
        lambda error: torch.where(error.abs() <= 1, error.square() / 2, error.abs() - 0.5),
        lambda error: error.clamp(-1, 1),
    ),
}


def q_sensitivity(q: Tensor, actions: Tensor, slopes: Tensor, shares: Tensor) -> Tensor:
    """∂L/∂Q for L = Σ share·loss. Only the action that was taken has a target, so the others get zero."""
    return torch.zeros_like(q).scatter_(1, actions, slopes * shares)
