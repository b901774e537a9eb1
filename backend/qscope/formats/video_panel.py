"""One frame of a video: the environment, with the Q-values of that picture drawn beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from qscope.envs.base import Picture
from qscope.learning.heads.distribution import Returns
from qscope.learning.monitoring.evaluation import PolicyStep

_HEIGHT, _WIDEST_GAME, _PANEL_WIDTH, _MARGIN = 420, 640, 320, 18
_BARS_TOP, _BARS_BOTTOM, _TALLEST_ROW, _MOST_BARS = 84, 388, 44, 18
_FORGETTING = 0.05  # how fast a scale closes in again after a spike
_BINS, _RARE, _LABEL_WIDTH = 40, 0.002, 96
_BACKGROUND, _TRACK, _TEXT, _MUTED = (20, 23, 28), (35, 40, 49), (230, 233, 239), (152, 162, 179)
_BAR, _GREEDY, _EXPLORED = (74, 85, 104), (0, 114, 178), (178, 112, 0)
COLOURS = (_BACKGROUND, _TRACK, _TEXT, _MUTED, _BAR, _GREEDY, _EXPLORED)


class Shot(NamedTuple):
    """The environment just before a step, with that step; or at its end, with none."""

    number: int
    picture: Picture
    score: float
    step: PolicyStep | None
    returns: Returns | None = None  # a distributional head's, as [1, action, value]


class Panel:
    def __init__(self, actions: Sequence[str], step: int) -> None:
        self._actions, self._step = actions, step
        self._font, self._large_font = ImageFont.load_default(13), ImageFont.load_default(20)
        self._game_size: tuple[int, int] | None = None
        self._spread = 1e-6
        self._axis: NDArray[np.float64] | None = None  # the lowest and highest return that are drawn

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
        shown = "Returns and their means" if shot.returns else "Q-values"
        pen.text((left, 70), f"{shown} at training step {self._step:,}", _MUTED, self._font, "ls")
        self._draw_actions(pen, shot.step, shot.returns, left, right)
        for start, colour, label in ((left, _GREEDY, "chosen"), (left + 90, _EXPLORED, "random action")):
            pen.rectangle((start, 397, start + 9, 406), colour)
            pen.text((start + 16, 402), label, _MUTED, self._font, "lm")
        return image

    def _draw_actions(
        self, pen: ImageDraw.ImageDraw, step: PolicyStep, returns: Returns | None, left: int, right: int
    ) -> None:
        """Bars are measured from the best action, as the gaps are far smaller than the values."""
        q_values, (taken, explored), _ = step
        legal = [action for action, value in enumerate(q_values) if value != -np.inf or action == taken]
        values = np.nan_to_num(q_values).astype(np.float64)
        self._spread = max(float(np.ptp(values[legal])), self._spread * (1 - _FORGETTING), 1e-6)
        best_first = sorted(legal, key=lambda action: (action != taken, -values[action]))
        shown = sorted(best_first[:_MOST_BARS])
        floor = _BARS_BOTTOM - (18 if returns else 0)
        row = min(_TALLEST_ROW * (2 if returns else 1), (floor - _BARS_TOP) // len(shown))
        if returns:
            edges, heights = self._histograms(returns, shown)
            xs = np.linspace(left + _LABEL_WIDTH, right - 60, _BINS + 1)
            for x, edge in ((xs[0], edges[0]), (xs[-1], edges[-1])):
                pen.text((x, _BARS_TOP + len(shown) * row + 2), f"{edge:.3g}", _MUTED, self._font, "mt")
        for place, action in enumerate(shown):
            top, bottom = _BARS_TOP + place * row, _BARS_TOP + (place + 1) * row - 2 - row // 8
            colour = _BAR if action != taken else _EXPLORED if explored else _GREEDY
            pen.rectangle((left, top, right, bottom), _TRACK)
            if returns:
                for start, end, height in zip(xs, xs[1:], heights[place], strict=False):
                    pen.rectangle((start, bottom - height * (bottom - top), end, bottom), colour)
                mean = float(np.interp(values[action], edges, xs))
                pen.line((mean, top, mean, bottom), _TEXT)
            else:
                share = 1 - 0.9 * (values.max() - values[action]) / self._spread
                pen.rectangle((left, top, left + share * (right - left), bottom), colour)
            middle = (top + bottom + 1) / 2
            pen.text(
                (left + 8, middle), self._actions[action][: 13 if returns else 28], _TEXT, self._font, "lm"
            )
            pen.text((right - 8, middle), f"{q_values[action]:.5g}", _TEXT, self._font, "rm")

    def _histograms(
        self, returns: Returns, shown: list[int]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Shared edges, and each action's density over them as a share of the largest."""
        values, chances = (np.nan_to_num(part[0, shown].double().numpy()) for part in returns)
        below = chances.cumsum(1) - chances / 2
        likely = values[(below + chances / 2 > _RARE) & (below - chances / 2 < 1 - _RARE)]
        wanted = np.array([likely.min(), likely.max()] if likely.size else [0, 0])
        wanted += np.array([-1, 1]) * max(0.05 * np.ptp(wanted), 1e-3 * abs(wanted).max(), 1e-9)
        eased = wanted if self._axis is None else self._axis + _FORGETTING * (wanted - self._axis)
        self._axis = np.array([min(wanted[0], eased[0]), max(wanted[1], eased[1])])
        edges = np.linspace(self._axis[0], self._axis[1], _BINS + 1)
        # Slopes of the cumulative distribution, so that atoms and bins need not line up.
        cumulative = [np.interp(edges, *pair, left=0, right=1) for pair in zip(values, below, strict=True)]
        densities = np.diff(cumulative).clip(0)
        return edges, densities / max(densities.max(), 1e-9)
