"""The parts of an observation: the whole of a plain one, or the leaves of nested Dicts and Tuples."""

from collections.abc import Collection, Iterator
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from gymnasium import Space, spaces

from qscope.errors import refuse, unknown

Path = tuple[str | int, ...]  # the keys and indexes that lead to a part


class Part(NamedTuple):
    path: Path
    space: Space[Any]

    @property
    def name(self) -> str:
        return ".".join(map(str, self.path))

    def of(self, observation: Any) -> Any:
        return reduce(getitem, self.path, observation)


def _leaves(space: Space[Any], path: Path) -> Iterator[Part]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(part, (*path, key))
    else:
        yield Part(path, space)


def parts_of(space: Space[Any], leave_out: Collection[str] = ()) -> list[Part]:
    """In the order of `gymnasium.spaces.flatten`."""
    parts = list(_leaves(space, ()))
    for name in leave_out:
        if not any(f"{part.name}.".startswith(f"{name}.") for part in parts):
            raise refuse("observation.leave_out", unknown("key", name, [part.name for part in parts]))
    kept = [part for part in parts if not any(f"{part.name}.".startswith(f"{name}.") for name in leave_out)]
    if not kept:
        raise refuse("observation.leave_out", "leaves the agent nothing to see")
    return kept
