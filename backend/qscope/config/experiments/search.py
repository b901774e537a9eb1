"""A search as it is asked for: the space of settings to try, and a budget."""

import json
import math
from typing import Annotated, Any, Self

from pydantic import Field, TypeAdapter, WrapValidator, model_validator

from qscope.config.limits import MAX_STEPS
from qscope.config.section import Label, Section, as_validation_errors
from qscope.errors import refuse

DEFAULT_TRIALS = 30
MAX_TRIALS = 500
MAX_SETTINGS = 20
MAX_CHOICES = 50

# The variants that are run on the experiment's seeds once the trials are over.
START, BEST = "start", "best"

Changes = dict[str, Any]  # by dotted path

_CHANGES_THE_MEASURE = "changes what a score means, so trials could not be compared; use a grid"
_CHANGES_NO_LEARNING = "does not change what is learned; set it in base"
_NOT_SEARCHABLE = {
    "seed": "cannot be searched, as a lucky seed is no better setting; the winner is run on `seeds`",
    "total_steps": "must be the same for every trial, or the longest would win; set it in base",
    **dict.fromkeys(("env", "max_episode_steps", "evaluation"), _CHANGES_THE_MEASURE),
    **dict.fromkeys(("name", "checkpoint", "metrics_every"), _CHANGES_NO_LEARNING),
}


class Range(Section):
    """Numbers from low to high, both included. They are integers if the setting is one."""

    low: int | float
    high: int | float
    log: bool = False
    """Give each order of magnitude the same chance."""

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if max(abs(self.low), abs(self.high)) > MAX_STEPS:
            raise ValueError(f"low and high must lie within ±{MAX_STEPS:.0e}")
        if self.low >= self.high:
            raise ValueError(f"low ({self.low:g}) must be below high ({self.high:g})")
        if self.log and self.low <= 0:
            raise ValueError(f"with log, low must be above 0, not {self.low:g}")
        return self


Choices = Annotated[list[Any], Field(min_length=1, max_length=MAX_CHOICES)]
_CHOICES: TypeAdapter[list[Any]] = TypeAdapter(Choices)


def _read_dimension(given: Any, _either: Any) -> Range | list[Any]:
    """Left to itself, pydantic would complain twice: that it is no range, and that it is no list."""
    if isinstance(given, dict | Range):
        return Range.model_validate(given)
    choices = _CHOICES.validate_python(given)
    if len({json.dumps(each, sort_keys=True, default=str) for each in choices}) < len(choices):
        raise ValueError("lists a value twice")
    return choices


Dimension = Annotated[Range | Choices, WrapValidator(_read_dimension)]
Space = dict[Label, Dimension]


class Search(Section):
    """With both budgets, the search ends when either is spent. With neither, it has 30 trials."""

    space: Space = Field(min_length=1, max_length=MAX_SETTINGS)
    """For each setting, by dotted path: a range, or a list of values."""
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS)
    minutes: float | None = Field(None, gt=0, le=1e6)
    """No trial starts once trials have trained for this long, by the clock."""
    prune: bool = True
    """Stop trials early that fall behind the others."""

    @property
    def most_trials(self) -> int:
        """No point is tried twice, so a small space ends the search before its budget does."""
        sizes = (
            len(each) if isinstance(each, list) else each.high - each.low + 1 if each.is_whole else MAX_TRIALS
            for each in self.space.values()
        )
        return int(min(self.trials or (MAX_TRIALS if self.minutes else DEFAULT_TRIALS), math.prod(sizes)))

    @model_validator(mode="after")
    def _check(self) -> Self:
        with as_validation_errors():
            for path in self.space:
                if cause := _NOT_SEARCHABLE.get(path.partition(".")[0]):
                    raise refuse(f"space.{path}", cause)
        return self
