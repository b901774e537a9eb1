"""One frame of a video: the environment, with the Q-values of that picture drawn beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from qscope.envs.base import Picture
from qscope.learning.monitoring.evaluation import PolicyStep

_HEIGHT, _WIDEST_GAME, _PANEL_WIDTH, _MARGIN = 420, 640, 320, 18
_BARS_TOP, _BARS_BOTTOM, _TALLEST_ROW, _MOST_BARS = 84, 388, 44, 18
_FORGETTING = 0.05  # how fast the bars' scale closes in again after a spike
_BACKGROUND, _TRACK, _TEXT, _MUTED = (20, 23, 28), (35, 40, 49), (230, 233, 239), (152, 162, 179)
_BAR, _GREEDY, _EXPLORED = (74, 85, 104), (0, 114, 178), (178, 112, 0)
COLOURS = (_BACKGROUND, _TRACK, _TEXT, _MUTED, _BAR, _GREEDY, _EXPLORED)


class Shot(NamedTuple):
    """The environment just before a step, with that step; or at its end, with none."""

    number: int
    picture: Picture
    score: float
    step: PolicyStep | None


class Panel:
    def __init__(self, actions: Sequence[str], step: int) -> None:
        self._actions, self._step = actions, step
        self._font, self._large_font = ImageFont.load_default(13), ImageFont.load_default(20)
        self._game_size: tuple[int, int] | None = None
        self._spread = 1e-6

    def beside(self, shot: Shot) -> Image.Image:
        game = Image.fromarray(shot.picture).convert("RGB")
        if self._game_size is None:  # even, as video codecs need
            scale = min(_HEIGHT / game.height, _WIDEST_GAME / game.width)
            self._game_size = (2 * max(1, round(game.width * scale / 2)), max(1, round(game.height * scale)))
        width, height = self._game_size
        smoothing = Image.Resampling.NEAREST if width >= 2 * game.width else Image.Resampling.BILINEAR
        image = Image.new("RGB", (width + _PANEL_WIDTH, _HEIGHT), _BACKGROUND)
        image.paste(game.resize(self._game_size, smoothing), (0, (_HEIGHT - height) // 2))

        pen, left, right = ImageDraw.Draw(image), width + _MARGIN, image.width - _MARGIN
        pen.text((left, 38), f"Score {shot.score:,.6g}", _TEXT, self._large_font, "ls")
        if shot.step is None:
            pen.text((left, 70), f"The episode ended on step {shot.number:,}.", _MUTED, self._font, "ls")
            return image
        pen.text((right, 38), f"step {shot.number + 1:,}", _MUTED, self._font, "rs")
        pen.text((left, 70), f"Q-values at training step {self._step:,}", _MUTED, self._font, "ls")
        self._draw_bars(pen, shot.step, left, right)
        for start, colour, label in ((left, _GREEDY, "chosen"), (left + 90, _EXPLORED, "random action")):
            pen.rectangle((start, 397, start + 9, 406), colour)
            pen.text((start + 16, 402), label, _MUTED, self._font, "lm")
        return image

    def _draw_bars(self, pen: ImageDraw.ImageDraw, step: PolicyStep, left: int, right: int) -> None:
        """Bars are measured from the best action, as the gaps are far smaller than the values."""
        q_values, (taken, explored), _ = step
        legal = [action for action, value in enumerate(q_values) if value != -np.inf or action == taken]
        values = np.nan_to_num(q_values).astype(np.float64)
        self._spread = max(float(np.ptp(values[legal])), self._spread * (1 - _FORGETTING), 1e-6)
        best_first = sorted(legal, key=lambda action: (action != taken, -values[action]))
        shown = sorted(best_first[:_MOST_BARS])
        row = min(_TALLEST_ROW, (_BARS_BOTTOM - _BARS_TOP) // len(shown))
        for place, action in enumerate(shown):
            top, bottom = _BARS_TOP + place * row, _BARS_TOP + (place + 1) * row - 2 - row // 8
            share = 1 - 0.9 * (values.max() - values[action]) / self._spread
            colour = _BAR if action != taken else _EXPLORED if explored else _GREEDY
            pen.rectangle((left, top, right, bottom), _TRACK)
            pen.rectangle((left, top, left + share * (right - left), bottom), colour)
            middle = (top + bottom + 1) / 2
            pen.text((left + 8, middle), self._actions[action][:28], _TEXT, self._font, "lm")
            pen.text((right - 8, middle), f"{q_values[action]:.5g}", _TEXT, self._font, "rm")
