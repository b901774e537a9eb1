"""Any bounded action space as a list of joint actions, and masks over that list."""

import math
from collections.abc import Iterator, Mapping, Sequence
from enum import EnumMeta
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
from gymnasium import Env, Space, spaces

from qscope.config.limits import MAX_ACTIONS
from qscope.envs.adapter.parts import parts_of
from qscope.envs.base import Mask
from qscope.errors import refuse

MASK_KEY = "action_mask"
_USUAL_BINS, _HANDY_ACTIONS = 5, 256


def _axes(space: Space[Any], bins: int) -> Iterator[Sequence[float]]:
    """The values that each of its dimensions can take."""
    match space:
        case spaces.Discrete():
            yield range(space.start, space.start + space.n)
        case spaces.MultiDiscrete():
            yield from map(range, space.start.flat, (space.start + space.nvec).flat)
        case spaces.MultiBinary():
            yield from [range(2)] * math.prod(space.shape)
        case spaces.Box() if space.is_bounded():
            for low, high in zip(space.low.astype(float).flat, space.high.astype(float).flat, strict=True):
                values = np.linspace(low, high, bins)
                yield np.unique(values if space.dtype.kind == "f" else values.round()).tolist()
        case spaces.Box():
            raise refuse("env", "its actions have no bounds to put bins between; wrap it to give them some")
        case spaces.Tuple() | spaces.Dict():
            for part in space.values() if isinstance(space, spaces.Dict) else space:
                yield from _axes(part, bins)
        case _:
            raise refuse("env", f"its actions are {type(space).__name__}, which cannot be listed for DQN")


def _assemble(space: Space[Any], values: Iterator[float]) -> Any:
    """An action of the space, from one value for each axis."""
    match space:
        case spaces.Discrete():
            return int(next(values))
        case spaces.Tuple():
            return tuple(_assemble(part, values) for part in space)
        case spaces.Dict():
            return {key: _assemble(part, values) for key, part in space.items()}
    assert space.shape is not None
    return np.fromiter(values, space.dtype, math.prod(space.shape)).reshape(space.shape)


def suggest_bins(space: Space[Any]) -> int:
    """Fewer for each dimension where there are many. An odd number includes the middle, which is often 0."""

    def count(bins: int) -> int:
        return math.prod(map(len, _axes(space, bins)))

    return _USUAL_BINS if count(_USUAL_BINS) <= _HANDY_ACTIONS else 3 if count(3) <= MAX_ACTIONS else 2


class Actions:
    """Numbered as by nested loops over the dimensions, the last one innermost."""

    def __init__(self, space: Space[Any], bins: int, names: Sequence[object] = ()) -> None:
        self.space, self._axes = space, list(_axes(space, bins))
        self._sizes = [len(axis) for axis in self._axes]
        self._is_binned = self._sizes != [len(axis) for axis in _axes(space, bins + 1)]
        self.count = math.prod(self._sizes)
        if self.count > MAX_ACTIONS:
            shown = f"{self.count:,}" if self.count < 10**15 else f"about 10^{math.log10(self.count):.0f}"
            cause = f"the environment has {shown} actions, and the limit is {MAX_ACTIONS:,}"
            if self._is_binned and bins > 2:
                raise refuse("actions.bins", f"{cause}; use fewer bins")
            raise refuse("env", cause)
        self._values = list(product(*self._axes))
        self._is_discrete = isinstance(space, spaces.Discrete)
        self.labels = list(map(str, names) if len(names) == self.count else map(self._label, self._values))

    def _label(self, values: Sequence[float]) -> str:
        text = ", ".join(f"{value + 0:.4g}".replace("-", "−") for value in values)
        return f"action {values[0]}" if self._is_discrete else text if len(values) == 1 else f"[{text}]"

    def describe(self) -> str:
        if self._is_discrete:
            return f"One of {self.count:,} actions."
        if len(self._axes) == 1:
            return f"One of {self.count:,} evenly spaced values from {self.labels[0]} to {self.labels[-1]}."
        parts = "continuous dimensions in bins" if self._is_binned else "choices"
        return f"One of {self.count:,} joint actions: every combination of {len(self._axes)} {parts}."

    def for_env(self, index: int) -> Any:
        values = self._values[index]
        return values[0] if self._is_discrete else _assemble(self.space, iter(values))

    def index_of(self, action: Any) -> int:
        """Of the nearest action on the list."""
        values = [value for part in parts_of(self.space) for value in np.ravel(part.of(action))]
        pairs = zip(self._axes, values, strict=True)
        nearest = [np.abs(np.array(axis) - value).argmin() for axis, value in pairs]
        return int(np.ravel_multi_index(nearest, self._sizes))

    def joint_mask(self, given: Any) -> Mask:
        """From a flag for each action, or each value of each dimension. No mask, or all 0, allows all."""
        if given is None:
            return np.ones(self.count, bool)
        is_nested = isinstance(given, tuple | list) and np.ndim(given[0]) > 0
        flags = (np.concatenate(list(map(np.ravel, given))) if is_nested else np.ravel(given)).astype(bool)
        if len(self._sizes) > 1 and len(flags) == sum(self._sizes):
            flags = reduce(np.logical_and.outer, np.split(flags, np.cumsum(self._sizes)[:-1])).ravel()
        elif len(flags) != self.count:
            raise ValueError(f"its action mask has {len(flags)} entries, and it has {self.count} actions")
        return flags if flags.any() else ~flags


def find_mask(observation: Any, info: Mapping[str, Any], env: Env[Any, Any] | None = None) -> Any | None:
    """From the three places where environments keep one."""
    if MASK_KEY in info:
        return info[MASK_KEY]
    if isinstance(observation, Mapping) and MASK_KEY in observation:
        return observation[MASK_KEY]
    return env.get_wrapper_attr("action_masks")() if env and env.has_wrapper_attr("action_masks") else None


def action_names(env: Env[Any, Any]) -> Sequence[object]:
    """From its metadata, from `get_action_meanings` as in Atari, or from an enum `actions` as in MiniGrid."""
    inner = env.unwrapped
    if isinstance(enum := getattr(inner, "actions", None), EnumMeta):
        found: list[str] = list(enum.__members__)
    else:
        found = getattr(inner, "get_action_meanings", list)()
    return env.metadata.get("action_names", found)  # type: ignore[no-any-return]
