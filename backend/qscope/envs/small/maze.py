"""A maze whose rewards are noisy, and average nothing anywhere but at the goal."""

from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from qscope.envs.base import Picture
from qscope.envs.small.drawing import BAD, GOOD, STONE, TILE, Canvas, place

LAYOUT = (
    "...#.G",
    ".#....",
    "...#..",
    "S#....",
)
GOAL_REWARD = 5.0

_MOVES = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
_CELLS = {(x, y): mark for y, row in enumerate(LAYOUT) for x, mark in enumerate(row)}
_FLOOR = [cell for cell, mark in _CELLS.items() if mark != "#"]
_START, _GOAL = (next(cell for cell in _FLOOR if _CELLS[cell] == mark) for mark in "SG")
_CELL = 72


def _centre(cell: tuple[int, int]) -> tuple[float, float]:
    return (cell[0] + 0.75) * _CELL, (cell[1] + 0.75) * _CELL


@cache
def _board() -> Image.Image:
    canvas = Canvas(int((len(LAYOUT[0]) + 0.5) * _CELL), int((len(LAYOUT) + 0.5) * _CELL))
    for cell, mark in _CELLS.items():
        canvas.slab(*_centre(cell), _CELL - 6, _CELL - 6, STONE if mark == "#" else TILE)
    canvas.coin(*_centre(_GOAL), _CELL * 0.55)
    return canvas.backdrop()


@cache
def _walker(luck: int) -> Image.Image:
    canvas = Canvas(_CELL, _CELL)
    if luck:
        canvas.ring(_CELL / 2, _CELL / 2, _CELL * 0.78, GOOD if luck > 0 else BAD)
    canvas.walker(_CELL / 2, _CELL / 2, _CELL * 0.58)
    return canvas.sprite()


class NoisyMaze(gym.Env[Any, Any]):
    """Each step earns a normal draw with deviation `noise`, which a green or red ring shows the sign of."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, noise: float = 1.0) -> None:
        if not 0 <= noise <= 1000:
            raise ValueError("noise should be from 0 to 1,000")
        self.render_mode = render_mode
        self._noise = noise
        self.observation_space = gym.spaces.Discrete(len(_FLOOR))
        self.action_space = gym.spaces.Discrete(len(_MOVES))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._cell, self._luck = _START, 0.0
        return _FLOOR.index(self._cell), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        (x, y), (across, down) = self._cell, _MOVES[action]
        if (beyond := (x + across, y + down)) in _FLOOR:
            self._cell = beyond
        self._luck = self.np_random.normal(0, self._noise)
        arrived = self._cell == _GOAL
        return _FLOOR.index(self._cell), self._luck + GOAL_REWARD * arrived, arrived, False, {}

    def render(self) -> Picture:
        image = _board().copy()
        place(image, _walker(int(np.sign(self._luck))), *_centre(self._cell))
        return np.asarray(image)
