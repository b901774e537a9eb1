"""How low and how high returns go, worked out step by step, and the layers that follow that range."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from qscope.envs.runner import Outcome

_LARGEST_OUTPUT = 20  # so that a step of the optimiser is small beside the gaps between actions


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


class FollowsReturns(nn.Module, ABC):
    """A layer that stretches all Q-values alike as the range grows, so that the best action stays best."""

    seen: Tensor  # the lowest and highest return so far. It is kept with the weights, and so with a fork.

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("seen", torch.zeros(2))

    def cover(self, low: float, high: float) -> None:
        seen_low, seen_high = self.seen.tolist()
        self.seen.copy_(torch.tensor([min(low, seen_low), max(high, seen_high)]))
        if self.seen.any():
            self._stretch(*self.seen.tolist())

    @abstractmethod
    def _stretch(self, low: float, high: float) -> None: ...


class ReturnScale(FollowsReturns):
    """Brings outputs of a size that a network learns well to the size of the returns."""

    scale: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("scale", torch.ones(()))

    def _stretch(self, low: float, high: float) -> None:
        self.scale.fill_(max(-low, high) / _LARGEST_OUTPUT)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.scale
