"""How low and how high returns go, worked out step by step for a categorical head to follow."""

import math

import torch
from torch import Tensor

from qscope.envs.runner import Outcome


class ReturnRange:
    """Keeps, for each environment, the least and the most that its latest rewards add up to.

    They are discounted backwards in time, which needs no record and gives about the range of real returns.
    """

    def __init__(self, gamma: float, num_envs: int) -> None:
        self._gamma = gamma
        self._sums = [[0.0, 0.0] for _ in range(num_envs)]
        self.low = self.high = 0.0

    def add(self, env_index: int, outcome: Outcome) -> bool:
        """Returns whether the range grew."""
        least, most = self._sums[env_index]
        least = outcome.reward + self._gamma * min(0.0, least)
        most = outcome.reward + self._gamma * max(0.0, most)
        # A time limit ends no sum, since the target bootstraps past it.
        has_ended = outcome.terminal or (outcome.done and self._gamma == 1)
        self._sums[env_index] = [0.0, 0.0] if has_ended else [least, most]
        has_grown = (least < self.low or most > self.high) and math.isfinite(outcome.reward)
        if has_grown:
            self.low, self.high = min(self.low, least), max(self.high, most)
        return has_grown

    def state_dict(self) -> dict[str, Tensor]:
        return {"sums": torch.tensor([[self.low, self.high], *self._sums], dtype=torch.float64)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        (self.low, self.high), *self._sums = state["sums"].tolist()
