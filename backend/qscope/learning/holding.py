"""Temporally extended exploration (εz-greedy; Dabney, Ostrovski and Barreto 2021).

Random actions mostly undo each other. One that is kept up for a while gets somewhere new.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from qscope.learning.exploration import Choice
from qscope.learning.rng import Purpose, Uniforms


class Holding:
    """Keeps each exploratory action for n steps, with P(n) ∝ 1/n² up to `longest`."""

    def __init__(self, seed: int, longest: int, num_envs: int) -> None:
        cumulative = np.cumsum(1 / np.arange(1, longest + 1) ** 2)
        self._cumulative = cumulative / cumulative[-1]
        self._uniforms = Uniforms(seed, Purpose.HOLDING, num_envs)
        self._held = [(0, 0)] * num_envs  # an action, and the steps that it has left

    def apply(self, step: int, choices: list[Choice], legal: Sequence[Sequence[int]]) -> list[Choice]:
        uniforms = self._uniforms.row(step // len(choices))
        for index, (action, left) in enumerate(self._held):
            if left and action in legal[index]:
                choices[index], self._held[index] = (action, True), (action, left - 1)
            else:
                action, explored = choices[index]
                further = int(self._cumulative.searchsorted(uniforms[index], "right")) if explored else 0
                self._held[index] = action, further
        return choices

    def let_go(self, env_index: int) -> None:
        self._held[env_index] = 0, 0

    def state_dict(self) -> dict[str, Tensor]:
        return {"held": torch.tensor(self._held)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._held = [(action, left) for action, left in state["held"].tolist()]
