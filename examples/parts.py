"""A rule, a loss and a way to explore of your own. Load them with: qscope serve --import examples/parts.py"""

import numpy as np

from qscope import register_exploration, register_loss, register_rule


@register_rule("expected_sarsa")
def expected_sarsa(batch, online, target, epsilon: float = 0.1):
    """Bootstrap from what an ε-greedy policy would earn, in place of the max (van Seijen et al. 2009)."""
    next_q = target(batch.next_states)
    next_value = (1 - epsilon) * next_q.amax(1) + epsilon * next_q.mean(1)
    return batch.rewards + batch.discounts * next_value


@register_loss("conservative")
def conservative(batch, online, y, weight: float = 0.1):
    """Squared error, plus a penalty on actions that look better than the one taken (Kumar et al. 2020)."""
    q_values = online(batch.states)
    q = q_values.gather(1, batch.actions[:, None])[:, 0]
    gap = q_values.logsumexp(1) - q
    return (q - y) ** 2 + weight * gap, {"conservative_gap": gap}


@register_exploration("gaussian")
def gaussian(states, q_values, level, rng, scale: float = 1.0):
    """Be greedy for Q-values with noise added, so that near ties are tried most."""
    return np.argmax(q_values + rng.normal(0, level * scale, q_values.shape), axis=1)
