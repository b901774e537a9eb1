"""Where on the screen an Atari game is played, from a short trial.

A scoreboard's digits are far larger than a ball, and each new one makes familiar play look new.
"""

import random
from functools import cache

import numpy as np
from numpy.typing import NDArray

from qscope.config.environment import AtariConfig
from qscope.config.run import RunConfig
from qscope.envs.atari import AtariEnv

_MOST_ABOVE, _MOST_BELOW = 34, 16  # lines; random play does not get everywhere, so the middle always stays
_BLANK_COLUMNS = 8  # the console leaves them black on some lines
_TRIAL_STEPS, _FRAME_SKIP = 120, 16


@cache
def find_margins(game: str) -> dict[str, float]:
    """`crop_top` and `crop_bottom`: the lines at the edges that change only with the score or the lives."""
    screens, scored = _play_at_random(game)
    is_quiet = np.convolve(scored, [1, 1, 1], "same") == 0  # the digits may be a step early or late
    moves = np.diff(screens, axis=0)[is_quiet].any((0, 2))
    if not moves.any():
        return {}
    is_plain = np.ptp(screens[-1, :, _BLANK_COLUMNS:], axis=1) == 0
    above = _margin(moves[:_MOST_ABOVE], is_plain[:_MOST_ABOVE])
    below = _margin(moves[::-1][:_MOST_BELOW], is_plain[::-1][:_MOST_BELOW])
    return {"crop_top": round(above / len(moves), 3), "crop_bottom": round(below / len(moves), 3)}


def _margin(moves: NDArray[np.bool_], is_plain: NDArray[np.bool_]) -> int:
    """Lines from the edge. It ends on a line of one colour, so that it never cuts through a maze."""
    return int(max(np.flatnonzero(is_plain & (moves.cumsum() == 0)) + 1, default=0))


def _play_at_random(game: str) -> tuple[NDArray[np.uint8], list[bool]]:
    """The screens, and between each two whether a point was scored or a life was lost."""
    env = AtariEnv(game, RunConfig(env=game, atari=AtariConfig(frame_skip=_FRAME_SKIP, fire_to_start=True)))
    env.reset(0)
    rng = random.Random(0)
    screens, scored = [env.ale.getScreenGrayscale()], []
    for _ in range(_TRIAL_STEPS):
        _, reward, is_over, _, life_lost = env.step(rng.randrange(len(env.actions)))
        if is_over:
            env.reset(0)
        screens.append(env.ale.getScreenGrayscale())
        scored.append(bool(reward) or life_lost or is_over)
    return np.array(screens), scored
