"""The settings that suit an environment, going by its spaces and a trial episode."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from qscope.envs.adapter.images import bounds_of, image_parts, image_shape, looks_like_an_image
from qscope.envs.adapter.trial import Trial

_LARGEST_GRID_OF_CODES = 32 * 32
_MOST_DECLARED_CODES, _USUAL_CODES = 32, 16
_MOST_PIXELS = 100 * 100


def text_parts(trial: Trial) -> list[str]:
    """Unless there is nothing else."""
    names = [part.name for part in trial.parts if isinstance(trial.samples[part.path][0], str)]
    return names if len(names) < len(trial.parts) else []


def is_discrete(trial: Trial, has_codes: bool) -> bool:
    """Whether all that the agent is given is one-hot, or the flags and codes of an image's cells."""
    images = [part.path for part in image_parts(trial.parts) if has_codes or part.space.dtype == np.bool_]
    kept = (part for part in trial.parts if part.name not in text_parts(trial) and part.path not in images)
    return all(isinstance(part.space, spaces.Discrete | spaces.MultiDiscrete) for part in kept)


def choose_observation(trial: Trial, network: str | None) -> str:
    """`image` where there is one, unless the network that was asked for could not take it."""
    images = image_parts(trial.parts)
    if network == "cnn":
        return "image" if images else "state"
    has_more = len(trial.parts) > len(images) + len(text_parts(trial))
    can_take_it = network is None or (network != "tabular" and not has_more)
    return "image" if can_take_it and any(looks_like_an_image(part.space) for part in images) else "state"


def image_settings(trial: Trial) -> tuple[tuple[int, int, int], dict[str, Any]] | None:
    """The shape that the network will get, and the settings for it; None where there is no image."""
    if not (images := image_parts(trial.parts)):
        return None
    shapes = [image_shape(part.space) or () for part in images]
    (height, width, _), channels = shapes[0], sum(shape[2] for shape in shapes)
    shrink = math.ceil(math.sqrt(height * width / _MOST_PIXELS))

    # Small whole numbers on a small grid are names of things, and 8 is no more like 9 than like 1.
    codes, is_whole = 0, all(np.dtype(part.space.dtype).kind in "ui" for part in images)
    if is_whole and height * width <= _LARGEST_GRID_OF_CODES:
        low = min(bounds_of(part.space)[0] for part in images)
        high = max(bounds_of(part.space)[1] for part in images)
        seen = max(np.max(trial.samples[part.path]) for part in images)
        if low >= 0 and 1 < high <= 255:
            codes = int(high) + 1 if high < _MOST_DECLARED_CODES else _USUAL_CODES * bool(seen < _USUAL_CODES)
    shape = math.ceil(height / shrink), math.ceil(width / shrink), channels * (codes or 1)
    return shape, {"codes": codes, "shrink": shrink}
