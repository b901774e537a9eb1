"""Any Gymnasium observation space, as one flat vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from qscope.envs.base import Feature, ObservationSpec, Picture
from qscope.errors import refuse


def is_image(space: Space[Any]) -> bool:
    """Grey or RGB bytes, with any channels first or last."""
    if not (isinstance(space, spaces.Box) and space.dtype == np.uint8 and space.high.max() == 255):
        return False
    return len(space.shape) == 2 or (
        len(space.shape) == 3 and bool({space.shape[0], space.shape[2]} & {1, 3})
    )


def as_picture(image: Any) -> Picture:
    picture: Picture = np.asarray(image, np.uint8)
    return picture if picture.ndim == 2 or picture.shape[2] in (1, 3) else np.moveaxis(picture, 0, 2)


def flat_spec(space: Space[Any]) -> ObservationSpec:
    if not space.is_np_flattenable:
        raise refuse("env", f"its observations ({space}) vary in size, and a Q-network needs a fixed input")
    flat = spaces.flatten_space(space)
    assert isinstance(flat, spaces.Box)
    features = tuple(_features(space))
    # Other integers are not squeezed into bytes: environments overstep their bounds, and bytes would wrap.
    if flat.dtype in (np.uint8, np.bool_) or all(feature.categories for feature in features):
        return ObservationSpec(flat.shape, np.uint8, 1 / 255 if flat.high.max() == 255 else 1.0, features)
    return ObservationSpec(flat.shape, np.float32, 1.0, features)


def _features(space: Space[Any]) -> list[Feature]:
    """In the order of `gymnasium.spaces.flatten`."""
    match space:
        case spaces.Discrete():
            return [Feature(categories=int(space.n))]
        case spaces.MultiDiscrete():
            return [Feature(categories=int(n)) for n in space.nvec.flat]
        case spaces.Tuple():
            return [feature for part in space.spaces for feature in _features(part)]
        case spaces.Dict():
            return [feature for part in space.spaces.values() for feature in _features(part)]
    flat = spaces.flatten_space(space)
    assert isinstance(flat, spaces.Box)
    return [Feature(float(low), float(high)) for low, high in zip(flat.low, flat.high, strict=True)]


def name_features(space: Space[Any], given: Sequence[object]) -> list[str]:
    """The given names if there is one for each feature, or else a Dict's keys, or else numbers."""
    count = len(_features(space))
    if len(set(given)) == len(given) == count:
        return list(map(str, given))
    return _names(space, "" if isinstance(space, spaces.Dict) else "state" if count == 1 else "feature")


def _names(space: Space[Any], name: str) -> list[str]:
    if isinstance(space, spaces.Dict):
        return [each for key, part in space.spaces.items() for each in _names(part, f"{name} {key}".strip())]
    count = len(_features(space))
    return [name] if count == 1 else [f"{name} {index}" for index in range(count)]


def from_json(space: Space[Any], value: Any) -> Any:
    """The observation that `value` stands for. Raises ValueError when it is not of this space's form."""
    match space:
        case spaces.Tuple():
            return tuple(from_json(part, item) for part, item in zip(space.spaces, value, strict=True))
        case spaces.Dict():
            return {key: from_json(part, value[key]) for key, part in space.spaces.items()}
        case spaces.Box():  # bounds are not enforced: Q is defined beyond them, and environments overstep
            return as_array(value, space.shape, np.uint8 if space.dtype == np.uint8 else np.float32)
        case spaces.MultiDiscrete() | spaces.MultiBinary():
            value = np.asarray(value)
    if not space.contains(value):
        raise ValueError(f"{value!r:.60} is not in {space}")
    return value


def as_array(value: Any, shape: tuple[int, ...], dtype: type[np.uint8] | type[np.float32]) -> Any:
    array = np.asarray(value, np.float64)
    if array.shape != shape:
        raise ValueError(f"its shape is {list(array.shape)}, and should be {list(shape)}")
    if dtype is np.uint8 and not (array == np.clip(array, 0, 255).round()).all():
        raise ValueError("it should hold whole numbers from 0 to 255")
    if not (np.abs(array) <= np.finfo(np.float32).max).all():
        raise ValueError("it should hold finite numbers")
    return array.astype(dtype)
