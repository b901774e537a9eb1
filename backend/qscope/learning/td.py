"""The temporal-difference rule: what Q(s, a) should have been, and the loss for having missed it."""

import math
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


def legal_only(q_values: Tensor, masks: Tensor | None) -> Tensor:
    """Illegal actions get just less than the worst legal one: no max picks them, and sums stay finite."""
    if masks is None:
        return q_values
    worst = q_values.detach().masked_fill(~masks, math.inf).amin(1, keepdim=True)
    return torch.where(masks, q_values, worst.nextafter(torch.full_like(worst, -math.inf)))


def targets(rule: Rule, batch: Batch, online: QFunction, target: QFunction) -> Tensor:
    """Any rule's y. With action masks, both networks give it only legal actions for the next states."""
    if batch.next_masks is None:
        return rule(batch, online, target)

    def masked(network: QFunction) -> QFunction:
        return lambda states: legal_only(
            network(states), batch.next_masks if states is batch.next_states else None
        )

    return rule(batch, masked(online), masked(target))


def td_target(batch: Batch, next_values: Tensor) -> Tensor:
    """y = r + γ·V(s′). The discount is 0 after a terminal step, and γⁿ after n rewards."""
    return torch.addcmul(batch.rewards, batch.discounts, next_values)


def q_learning(batch: Batch, online: QFunction, target: QFunction) -> Tensor:
    """DQN (Mnih et al. 2015): one network both picks the next action and scores it."""
    return td_target(batch, target(batch.next_states).amax(1))


def double_q_learning(batch: Batch, online: QFunction, target: QFunction) -> Tensor:
    """Double DQN (van Hasselt et al. 2016): the online network picks, the target network scores."""
    return td_target(batch, q_of(target(batch.next_states), online(batch.next_states).argmax(1)))


def munchausen(batch: Batch, online: QFunction, target: QFunction, tau: float, alpha: float) -> Tensor:
    """Munchausen DQN (Vieillard et al. 2020), with the policy π = softmax(Q⁻/τ).

    y = r + α·clip(τ·ln π(a|s), −1, 0) + γ·V(s′), where V = Σ π·(Q − τ·ln π) = τ·ln Σ exp(Q/τ).
    """

    def soft_value(q_values: Tensor, masks: Tensor | None) -> Tensor:
        legal = q_values if masks is None else q_values.masked_fill(~masks, -math.inf)
        return tau * (legal / tau).logsumexp(1)

    q_values = target(batch.states)
    log_policy = q_of(q_values, batch.actions) - soft_value(q_values, batch.masks)  # τ·ln π(a|s)
    next_values = soft_value(target(batch.next_states), batch.next_masks)
    return td_target(batch, next_values) + alpha * log_policy.clamp(-1, 0)


def huber(errors: Tensor) -> Tensor:
    """½δ² up to |δ| = 1, and a straight line beyond, so that no one transition can dominate a batch."""
    return torch.where(errors.abs() <= 1, errors.square() / 2, errors.abs() - 0.5)


RULES: dict[str, Callable[..., Tensor]] = {"q_learning": q_learning, "munchausen": munchausen}
# Each is a function of the error Q(s, a) − y.
LOSSES: dict[str, Callable[[Tensor], Tensor]] = {"mse": torch.square, "huber": huber}
