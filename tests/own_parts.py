"""Parts as users might write them, right and wrong. Servers load this file with --import."""

import numpy as np
import torch
from torch.nn import functional

from qscope import register_exploration, register_loss, register_rule


def taken(batch, online):
    return online(batch.states).gather(1, batch.actions[:, None])[:, 0]


@register_rule("by_hand")
def by_hand(batch, online, target, bonus: float = 0.0, scale=1):
    return scale * batch.rewards + batch.discounts * target(batch.next_states).amax(1) + bonus


@register_rule("centred")
class Centred:
    """Reward centring (Naik et al. 2024), with noise: it has state, and draws random numbers."""

    def __init__(self, rate: float = 0.1):
        self.rate, self.average = rate, torch.zeros(())

    def __call__(self, batch, online, target):
        self.average = self.average + self.rate * (batch.rewards.mean() - self.average)
        next_values = target(batch.next_states).amax(1) + 0.01 * torch.randn(len(batch.rewards))
        return batch.rewards - self.average + batch.discounts * next_values, {"average": self.average}

    def state_dict(self):
        return {"average": self.average}

    def load_state_dict(self, state):
        self.average = state["average"]


@register_loss("torch_huber")
def torch_huber(batch, online, y):
    return functional.huber_loss(taken(batch, online), y, reduction="none")


@register_loss("residual")
def residual(batch, online, y, weight: float = 0.5):
    """Its gradient also flows through the next state (Baird 1995)."""
    q = taken(batch, online)
    error = q - batch.rewards - batch.discounts * online(batch.next_states).amax(1)
    return (1 - weight) * (q - y) ** 2 + weight * error**2, {"residual/size": error.abs()}


@register_exploration("least_tried")
class LeastTried:
    def __init__(self):
        self.counts = np.zeros(18)

    def __call__(self, states, q_values, level, rng):
        bonus = level / np.sqrt(1 + self.counts[: q_values.shape[1]])
        actions = (q_values + bonus + 0.01 * rng.random(q_values.shape)).argmax(1)
        np.add.at(self.counts, actions, 1)
        return actions

    def state_dict(self):
        return {"counts": torch.from_numpy(self.counts)}

    def load_state_dict(self, state):
        self.counts = state["counts"].numpy()


register_rule("column")(lambda batch, online, target: by_hand(batch, online, target)[:, None])
register_rule("square")(lambda batch, online, target: batch.rewards + target(batch.next_states).amax(1, True))
register_rule("no_return")(lambda batch, online, target: None)
register_rule("raises")(lambda batch, online, target: batch.dones)
register_rule("needs")(lambda batch, online, target, alpha: batch.rewards)
register_rule("late")(lambda batch, online, target: batch.rewards[: 3 if len(batch.rewards) < 4 else 1])
register_loss("mean")(lambda batch, online, y: torch_huber(batch, online, y).mean())
register_loss("detached")(lambda batch, online, y: torch_huber(batch, online, y).detach())
register_loss("taken_name")(lambda batch, online, y: (torch_huber(batch, online, y), {"loss": 1}))
register_exploration("too_far")(lambda states, q_values, level, rng: [2] * len(states))
register_exploration("floats")(lambda states, q_values, level, rng: q_values.max(1))
