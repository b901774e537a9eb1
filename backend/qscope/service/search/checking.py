"""Checking a space before anything is created."""

import random
from collections.abc import Awaitable, Callable
from typing import Any

from qscope.config.experiments.search import Changes, Range, Space
from qscope.config.paths import describe_settings, flatten
from qscope.errors import InputError, Problem, refuse
from qscope.protocol.rest.plan import Plan

_COMPANIES_TRIED = 8


def _extremes(dimension: Range | list[Any]) -> list[Any]:
    return dimension if isinstance(dimension, list) else [dimension.low, dimension.high]


async def check_space(space: Space, plan_with: Callable[[Changes], Awaitable[Plan]]) -> Space:
    """Every choice, and both ends of every range, must be accepted beside some values of the other settings.

    Returns the space with each range's ends as its setting holds them, which says whether it takes integers.
    """
    rng = random.Random(0)
    accepted: Changes = {}
    checked: Space = {}
    for path, dimension in space.items():
        held = []
        for value in _extremes(dimension):
            refusals: list[InputError] = []
            while len(refusals) < _COMPANIES_TRIED:
                others = {other: rng.choice(_extremes(each)) for other, each in space.items()}
                point = (accepted if accepted and not refusals else others) | {path: value}
                try:
                    plan = await plan_with(point)
                except InputError as error:
                    refusals.append(error)
                else:
                    accepted = point
                    held.append(flatten(plan.config.model_dump()).get(path))
                    break
            else:
                raise _blame(min(refusals, key=lambda each: len(each.problems)), space, path, value, accepted)
        checked[path] = dimension if isinstance(dimension, list) else _as_held(path, dimension, *held)
    return checked


def _as_held(path: str, asked: Range, low: Any, high: Any) -> Range:
    if not all(type(end) in (int, float) for end in (low, high)) or low >= high:
        raise refuse(f"search.space.{path}", "takes no range of numbers here; list the values to try")
    return Range(low=low, high=high, log=asked.log)


def _blame(error: InputError, space: Space, path: str, value: Any, accepted: Changes) -> InputError:
    """Name the part of the space at fault. A setting that is not in it was made wrong by one that is."""

    def locate(problem: Problem) -> Problem:
        field = f"{problem.field}."
        owners = [each for each in space if field.startswith(f"{each}.") or each.startswith(field)]
        if owners and (path in owners or not accepted):
            return Problem(f"search.space.{path if path in owners else owners[0]}", problem.cause)
        where = f"search.space.{path}" if accepted else "search.space"
        setting = f"with {describe_settings({path: value}):.200}, " if accepted else ""
        return Problem(where, f"{setting}{problem}")

    return InputError(*map(locate, error.problems))
