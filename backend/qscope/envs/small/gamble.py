"""A choice between a sure reward and a bet with the same mean."""

from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from qscope.envs.base import Picture
from qscope.envs.small.drawing import BAD, GOOD, STONE, TILE, Canvas

SURE = 5
_WIDTH, _HEIGHT = 600, 340


@cache
def _table(stake: int, choice: int | None, paid: int) -> Image.Image:
    """Two trays: the sure coins, and the bet's two piles. The pile that was last paid is lit."""
    piles = [(0, 150, SURE), (1, 390, SURE - stake), (1, 510, SURE + stake)]
    canvas = Canvas(_WIDTH, _HEIGHT)
    for tray in (150, 450):
        canvas.slab(tray, 140, 260, 240, TILE)
    for action, x, coins in piles:
        was_paid = (action, coins) == (choice, paid)
        canvas.slab(x, 240, 96, 10, STONE if not was_paid else GOOD if paid >= SURE else BAD)
        for coin in range(coins):
            canvas.coin(x + (coin % 2 - 0.5) * 40, 212 - coin // 2 * 40, 36)
    canvas.walker(_WIDTH / 2 if choice is None else 150 + 300 * choice, 300, 48)
    return canvas.backdrop()


class Gamble(gym.Env[Any, Any]):
    """One choice an episode: 5 for sure, or an even chance of 5 − stake and 5 + stake."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, stake: int = SURE) -> None:
        if not (isinstance(stake, int) and 0 <= stake <= SURE):
            raise ValueError(f"stake should be a whole number from 0 to {SURE}")
        self.render_mode, self._stake = render_mode, stake
        self.observation_space = gym.spaces.Discrete(1)
        self.action_space = gym.spaces.Discrete(2)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._choice: int | None = None
        self._paid = 0
        return 0, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._choice = int(action)
        self._paid = SURE + self._choice * self._stake * (1 if self.np_random.random() < 0.5 else -1)
        return 0, float(self._paid), True, False, {}

    def render(self) -> Picture:
        return np.asarray(_table(self._stake, self._choice, self._paid))
