"""Any Gymnasium observation space, as one flat vector."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from qscope.envs.adapter.parts import Part, Path
from qscope.envs.base import Feature, Observation, ObservationSpec
from qscope.errors import refuse


class FlatObserver:
    """Numbers as they are, and discrete parts one-hot."""

    def __init__(self, parts: Sequence[Part], names: Sequence[object] = ()) -> None:
        self.parts, self._space = parts, spaces.Tuple([part.space for part in parts])
        for part in parts:
            try:
                is_fixed = part.space.is_np_flattenable
            except NotImplementedError:
                is_fixed = False
            if not is_fixed:
                what = f"`{part.name}`, which observation.leave_out can drop," if part.path else "observation"
                kind = type(part.space).__name__
                raise refuse(
                    "env", f"its {what} is a {kind}. Those vary in size, and a Q-network needs a fixed input"
                )
        flat = spaces.flatten_space(self._space)
        assert isinstance(flat, spaces.Box)
        features = tuple(feature for part in parts for feature in _features(part.space))
        # Other integers stay out of bytes: environments overstep their bounds, and bytes would wrap.
        if flat.dtype in (np.uint8, np.bool_) or all(feature.categories for feature in features):
            scale = 1 / 255 if flat.high.max() == 255 else 1.0
            self.spec = ObservationSpec(flat.shape, np.uint8, scale, features)
        else:
            self.spec = ObservationSpec(flat.shape, np.float32, 1.0, features)
        path, space = parts[0]
        self._is_vector = not path and isinstance(space, spaces.Box) and space.shape == flat.shape
        self.feature_names = (
            list(map(str, names)) if len(set(names)) == len(names) == len(features) else self._names()
        )

    def _names(self) -> list[str]:
        """A Dict's keys, or else numbers."""
        if self.parts[0].path[:1] and isinstance(self.parts[0].path[0], str):
            groups = [(" ".join(map(str, part.path)), len(_features(part.space))) for part in self.parts]
        else:
            groups = [("state" if len(self.spec.features) == 1 else "feature", len(self.spec.features))]
        return [name if count == 1 else f"{name} {index}" for name, count in groups for index in range(count)]

    def describe(self) -> str:
        def count(number: int, noun: str) -> str:
            return f"{number:,} {noun}{'s' * (number != 1)}"

        discrete = [feature.categories for feature in self.spec.features if feature.categories]
        kinds = [count(numbers, "number")] if (numbers := len(self.spec.features) - len(discrete)) else []
        if discrete:
            kinds.append(f"{count(len(discrete), 'discrete value')} as {sum(discrete):,} one-hot inputs")
        keys = [f"`{part.name}`" for part in self.parts if part.path and isinstance(part.path[0], str)]
        return " and ".join(kinds) + (f" (from {', '.join(keys)})" if keys else "")

    def __call__(self, observation: Any) -> Observation:
        """Always a new array, since an environment may reuse its own."""
        if self._is_vector:
            return np.array(observation, self.spec.dtype).reshape(-1)
        values = tuple(part.of(observation) for part in self.parts)
        return np.array(spaces.flatten(self._space, values), self.spec.dtype)


def _features(space: Space[Any]) -> list[Feature]:
    """In the order of `gymnasium.spaces.flatten`."""
    match space:
        case spaces.Discrete():
            return [Feature(categories=int(space.n))]
        case spaces.MultiDiscrete():
            return [Feature(categories=int(n)) for n in space.nvec.flat]
    flat = spaces.flatten_space(space)
    assert isinstance(flat, spaces.Box)
    return [Feature(float(low), float(high)) for low, high in zip(flat.low, flat.high, strict=True)]


def from_json(space: Space[Any], value: Any, kept: Collection[Part], path: Path = ()) -> Any:
    """The observation that `value` stands for. Raises ValueError when it is not of this space's form."""
    if not any(part.path[: len(path)] == path for part in kept):
        return None
    match space:
        case spaces.Tuple():
            pairs = enumerate(zip(space.spaces, value, strict=True))
            return tuple(from_json(part, item, kept, (*path, index)) for index, (part, item) in pairs)
        case spaces.Dict():
            wanted = {part.path[len(path)] for part in kept if part.path[: len(path)] == path}
            return {key: from_json(space[key], value[key], kept, (*path, key)) for key in map(str, wanted)}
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
