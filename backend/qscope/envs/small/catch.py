"""A ball game in which the paddle is too slow to chase the ball, and must go to where it will land."""

from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qscope.envs.base import Picture
from qscope.envs.small.drawing import AGENT, BAD, GOLD, GOOD, NIGHT, STONE, TILE, Canvas, place

# The court runs from −1 to 1.
FALL_STEPS = 8
PADDLE_SPEED = 0.125
REACH = 0.2

_SIDE = 320
_SCALE = 120  # pixels to a unit, which leaves room for the paddle at either end
_BALL = 30

State = NDArray[np.float32]


@cache
def _court() -> Image.Image:
    canvas = Canvas(_SIDE, _SIDE)
    for star in range(1, 40):
        canvas.disc(8 + star * 131 % 304, 8 + star**2 * 37 % 220, 2 + star % 3, STONE)
    for across, down, side in ((40, 345, 190), (170, 370, 200), (290, 350, 220)):
        canvas.disc(across, down, side, TILE)
    canvas.slab(_SIDE / 2, _SIDE - 22, _SIDE - 16, 3, STONE)
    return canvas.backdrop()


@cache
def _ball(color: str) -> Image.Image:
    canvas = Canvas(_BALL, _BALL)
    canvas.disc(_BALL / 2, _BALL / 2, _BALL, color)
    canvas.disc(_BALL * 0.35, _BALL * 0.33, _BALL * 0.24, "#fff6dc")
    return canvas.sprite()


@cache
def _paddle() -> Image.Image:
    width = round(2 * REACH * _SCALE)
    canvas = Canvas(width, 16)
    canvas.slab(width / 2, 8, width, 16, AGENT)
    for eye in (-7, 7):
        canvas.disc(width / 2 + eye, 8, 9, "white")
        canvas.disc(width / 2 + eye, 6.5, 4.5, NIGHT)
    return canvas.sprite()


class Catch(gym.Env[State, Any]):
    """A catch earns 1. Without `velocity` the state is what one picture shows: where things are."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, velocity: bool = True) -> None:
        self.render_mode = render_mode
        self._features = 4 if velocity else 3
        self.observation_space = gym.spaces.Box(-1, 1, (self._features,), np.float32)
        self.action_space = gym.spaces.Discrete(3)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[State, dict[str, Any]]:
        super().reset(seed=seed)
        self._serve()
        return self._state(), {}

    def _serve(self) -> None:
        self._from, self._to = self.np_random.uniform(-1, 1, 2).tolist()
        self._paddle, self._fallen = 0.0, 0

    def step(self, action: int) -> tuple[State, float, bool, bool, dict[str, Any]]:
        if self._fallen == FALL_STEPS:
            self._serve()
        else:
            self._paddle = min(1.0, max(-1.0, self._paddle + (action - 1) * PADDLE_SPEED))
            self._fallen += 1
        return self._state(), float(self._is_caught()), False, False, {}

    def _is_caught(self) -> bool:
        return self._fallen == FALL_STEPS and abs(self._to - self._paddle) <= REACH

    def _state(self) -> State:
        share, drift = self._fallen / FALL_STEPS, self._to - self._from
        state = (self._paddle, self._from + share * drift, 1 - 2 * share, drift / 2)
        return np.array(state[: self._features], np.float32)

    def render(self) -> Picture:
        paddle, ball, height = self._state()[:3].tolist()
        color = GOLD if self._fallen < FALL_STEPS else GOOD if self._is_caught() else BAD
        image = _court().copy()
        place(image, _paddle(), _SIDE / 2 + paddle * _SCALE, _SIDE - 22)
        place(image, _ball(color), _SIDE / 2 + ball * _SCALE, _SIDE / 2 - 5 - height * _SCALE)
        return np.asarray(image)
