"""A sparse chain: pairs of stepping stones, of which only one holds."""

from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from qscope.envs.base import Picture
from qscope.envs.small.drawing import AGENT, GOOD, STONE, TILE, Canvas, place

# The stone that holds in each pair. There is no pattern, so no lucky habit gets across.
SAFE = (1, 0, 0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1, 0, 0)

_WIDTH, _HEIGHT, _BANK = 600, 340, 64


def _side(length: int) -> int:
    return min(52, (_WIDTH - 2 * _BANK) // length - 4)


def _centre(length: int, pair: int, stone: int) -> tuple[float, float]:
    across = _BANK + (pair + 0.5) * (_WIDTH - 2 * _BANK) / length
    return across, _HEIGHT / 2 + (stone - 0.5) * (_side(length) + 22)


@cache
def _river(length: int, hints: bool) -> Image.Image:
    canvas = Canvas(_WIDTH, _HEIGHT)
    for ripple in range(36):
        canvas.slab(_BANK + 24 + ripple * 173 % 424, 14 + ripple * 9, 30, 3, TILE)
    for bank in (0, _WIDTH):
        canvas.slab(bank, _HEIGHT / 2, 2 * _BANK - 8, _HEIGHT + 20, "#1d4a42")
    for pair in range(length):
        for stone in (0, 1):
            canvas.slab(*_centre(length, pair, stone), _side(length), _side(length), STONE)
        if hints:
            canvas.coin(*_centre(length, pair, SAFE[pair]), _side(length) * 0.6)
    canvas.coin(_WIDTH - _BANK / 2 + 2, _HEIGHT / 2, 38)
    return canvas.backdrop()


@cache
def _sprite(kind: str, side: int) -> Image.Image:
    canvas = Canvas(side, side)
    middle = side / 2
    if kind == "walker":
        canvas.walker(middle, middle, side * 0.9)
    else:
        canvas.slab(middle, middle, side, side, GOOD if kind == "held" else TILE)
    for size in (0.3, 0.6, 0.9) if kind == "splash" else ():
        canvas.ring(middle, middle, side * size, AGENT)
    return canvas.sprite()


class Bridge(gym.Env[Any, Any]):
    """A wrong stone ends the episode. Crossing earns 1: at the far bank, or with `hints` stone by stone."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, length: int = 7, hints: bool = False) -> None:
        if not (isinstance(length, int) and 1 <= length <= len(SAFE)):
            raise ValueError(f"length should be a whole number from 1 to {len(SAFE)}")
        self.render_mode = render_mode
        self._length, self._hints = length, bool(hints)
        self.observation_space = gym.spaces.Discrete(length + 1)
        self.action_space = gym.spaces.Discrete(2)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._crossed, self._fell = 0, False
        return self._crossed, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        self._fell = action != SAFE[self._crossed]
        if self._fell:
            return self._crossed, 0.0, True, False, {}
        self._crossed += 1
        arrived = self._crossed == self._length
        return self._crossed, 1 / self._length if self._hints else float(arrived), arrived, False, {}

    def render(self) -> Picture:
        length, side = self._length, _side(self._length)
        image = _river(length, self._hints).copy()
        path = [_centre(length, pair, SAFE[pair]) for pair in range(self._crossed)]
        for stone in path:
            place(image, _sprite("held", side), *stone)
        if self._fell:
            place(image, _sprite("splash", side), *_centre(length, self._crossed, 1 - SAFE[self._crossed]))
        else:
            place(image, _sprite("walker", max(30, side - 8)), *(path[-1] if path else (30, _HEIGHT / 2)))
        return np.asarray(image)
