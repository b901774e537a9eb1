"""Wrappers, and arguments for users' classes. A request can name a class, but import nothing."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import gymnasium as gym

from qscope.config.environment import WrapperConfig
from qscope.errors import naming, refuse, unknown

_STATISTICS = "its statistics outlive an episode, which then could not be replayed or resumed"
_UNSUITABLE = {
    "NormalizeObservation": f"{_STATISTICS}; use observation.normalize",
    "NormalizeReward": _STATISTICS,
    "Autoreset": "qscope resets the environment itself",
    **dict.fromkeys(("RecordVideo", "HumanRendering", "RenderCollection"), "qscope does the rendering"),
}
_TUPLE = re.compile(r"\([-+\d.e\s]+,[-+\d.e,\s]*\)")


def with_tuples(value: Any) -> Any:
    """JSON has no tuples, so text such as "(128, 64)" stands for one, at any depth."""
    if isinstance(value, dict):
        return {key: with_tuples(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_tuples, value))
    if isinstance(value, str) and _TUPLE.fullmatch(value):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(value)
    return value


def arguments_for(creator: Callable[..., Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """A list also becomes a tuple where the parameter's default is one."""
    defaults: dict[str, Any] = {}
    with suppress(ValueError):  # no signature
        defaults = {name: each.default for name, each in inspect.signature(creator).parameters.items()}
    return {
        key: tuple(value) if isinstance(value, list) and isinstance(defaults.get(key), tuple) else value
        for key, value in with_tuples(dict(kwargs)).items()
    }


def _subclasses(base: type) -> Iterator[type]:
    direct: list[type] = base.__subclasses__()
    for subclass in direct:
        yield subclass
        yield from _subclasses(subclass)


def find_wrapper(name: str) -> type:
    """By its class's name, with as much of its module's path as tells it from others. Raises ValueError."""
    *packages, wanted = name.split(".")
    loaded = set(_subclasses(gym.Wrapper))
    found = [
        each
        for each in loaded
        if each.__name__ == wanted and set(packages) <= set(each.__module__.split("."))
    ]
    if not found:
        known = unknown("wrapper", name, [each.__name__ for each in loaded])
        raise ValueError(f"{known} One from outside Gymnasium needs --import of its module.")
    if len(found) > 1:
        choices = " or ".join(sorted(f"{each.__module__}.{wanted}" for each in found))
        raise ValueError(f"{name} could be {choices}; write one of those")
    for base in found[0].__mro__:
        if base.__module__.startswith("gymnasium.") and base.__name__ in _UNSUITABLE:
            raise ValueError(f"{wanted} cannot be used: {_UNSUITABLE[base.__name__]}")
    return found[0]


def wrap(env: gym.Env[Any, Any], wrappers: Sequence[WrapperConfig]) -> gym.Env[Any, Any]:
    for index, config in enumerate(wrappers):
        with naming(f"wrappers.{index}.name"):
            wrapper = find_wrapper(config.name)
        try:
            env = wrapper(env, **arguments_for(wrapper, config.kwargs))
        except Exception as error:
            cause = f"{config.name} raised {type(error).__name__}: {error}"
            raise refuse(f"wrappers.{index}", cause[:500]) from error
    return env
