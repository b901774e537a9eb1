"""An experiment as it is asked for: variants × a grid × seeds, and the claims that it is to test."""

import math
from collections.abc import Collection
from itertools import count, product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, StringConstraints, Tag, model_validator

from qscope.config.experiments.search import BEST, START, Changes, Search
from qscope.config.limits import MAX_NAME_LENGTH, MAX_SEED
from qscope.config.merging import merge
from qscope.config.paths import describe_settings, flatten, nest
from qscope.config.resolving import check_plain_data
from qscope.config.section import Fraction, Label, Section, Seed, as_validation_errors
from qscope.errors import refuse, unknown
from qscope.metrics import INFO_PREFIX, METRICS, Metric, check_metric_name, is_built_in
from qscope.registry import PARTS

MAX_VARIANTS = 100
MAX_EXPERIMENT_RUNS = 1000
MAX_CLAIMS = 20
_FIRST_TRIAL_SEED = 10_000

Direction = Literal["higher", "lower", "unclear"]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)]

# One number a run, where the other metrics are curves.
TOTALS = {
    metric.name: metric
    for metric in (
        Metric(name="final_score", title="Final score", unit="points", help="The last checkpoint's score."),
        Metric(name="train_seconds", title="Training time", unit="s", help="Wall time, less any pauses."),
    )
}


def _distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("must differ: a repeated seed repeats its run, and narrows intervals falsely")
    return seeds


CurveName = Annotated[Label, AfterValidator(check_metric_name)]
Seeds = Annotated[
    Annotated[
        list[Seed],
        Field(min_length=1, max_length=MAX_EXPERIMENT_RUNS),
        AfterValidator(_distinct),
        Tag("list"),
    ]
    | Annotated[int, Field(ge=1, le=MAX_EXPERIMENT_RUNS), Tag("count")],
    Discriminator(lambda given: "list" if isinstance(given, list) else "count"),
]


def choose_seeds(asked: list[int] | int, used: list[int]) -> list[int]:
    """A count stands for the next seeds after those used."""
    first = max(used, default=-1) + 1
    if isinstance(asked, list):
        return asked
    if first + asked - 1 > MAX_SEED:
        raise refuse("seeds", f"there are not {asked} more after {first - 1}; list the ones to use")
    return list(range(first, first + asked))


def check_run_count(variants: int, seeds: int) -> None:
    if (runs := variants * seeds) > MAX_EXPERIMENT_RUNS:
        raise refuse("seeds", f"variants × seeds makes {runs:,} runs; the limit is {MAX_EXPERIMENT_RUNS:,}")


def _nested(changes: Changes) -> dict[str, Any]:
    return merge({}, *(nest(path, value) for path, value in changes.items()))


class Claim(Section):
    """A comparison that is named before the results are in."""

    question: Sentence
    metric: CurveName = "final_score"
    """final_score, train_seconds, or a curve, which is averaged."""
    over: tuple[Fraction, Fraction] = (0, 1)
    """The part of training that a curve is averaged over: [0.5, 1] is the second half."""
    minus: CurveName | None = None
    """A second curve, to subtract from the first."""
    log: bool = False
    """Compare logarithms, for a number that spans orders of magnitude. Differences become ratios."""
    variant: Label = Field(coerce_numbers_to_str=True)
    against: Label | float
    """Another variant, or a fixed level."""
    expect: Direction | None = None
    """Where `variant` should lie. Null leaves the question open."""
    because: Sentence = ""
    """Shown with the result, unless that is not what was expected."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.over[0] >= self.over[1]:
            raise ValueError("over should be [start, end], with start below end")
        if self.metric in TOTALS and (self.minus or self.over != (0, 1)):
            raise ValueError(f"over and minus apply to curves, and {self.metric} is one number a run")
        if self.variant == self.against:
            raise ValueError("a variant cannot be held against itself")
        if self.log and isinstance(self.against, float) and self.against <= 0:
            raise ValueError("with log, a fixed level must be above 0")
        return self


class ExperimentRequest(Section):
    """Each variant is run at each point of the grid, on each seed."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # YAML reads the label 0.01 as a number

    name: Label
    base: dict[str, Any] = Field({})
    """A run config, which may be partial."""
    variants: dict[Label, dict[str, Any]] | None = Field(None, min_length=1, max_length=MAX_VARIANTS)
    """Each label's changes to the base."""
    grid: dict[Label, Annotated[list[Any], Field(min_length=1, max_length=MAX_VARIANTS)]] = Field(
        {}, max_length=20
    )
    """The values to try for a setting, by dotted path, such as optimizer.lr or env."""
    search: Search | None = None
    """In place of variants and a grid: settings to search, whose best are then held against the base."""
    seeds: Seeds = 5
    """The seeds, or how many."""
    claims: list[Claim] = Field([], max_length=MAX_CLAIMS)

    @property
    def seed_list(self) -> list[int]:
        return choose_seeds(self.seeds, [])

    @property
    def trial_seed(self) -> int:
        """A search's trials share it, so they meet the same start states. It is none of `seeds`."""
        taken = set(self.seed_list)
        return next(seed for seed in count(_FIRST_TRIAL_SEED) if seed not in taken)

    def config_with(self, changes: Changes, name: str, seed: int) -> dict[str, Any]:
        return merge(self.base, _nested(changes), {"name": name, "seed": seed})

    def against(self, winner: Changes) -> Self:
        """The experiment that a search becomes once it has a winner."""
        return self.model_copy(update={"search": None, "variants": {START: {}, BEST: _nested(winner)}})

    def expand(self) -> dict[str, dict[str, Any]]:
        """Every variant's changes to the base, by label. A search has none of its own."""
        expanded: dict[str, dict[str, Any]] = {}
        if self.search:
            return expanded
        for label, changes in (self.variants or {"": {}}).items():
            for values in product(*self.grid.values()):
                point = dict(zip(self.grid, values, strict=True))
                name = " · ".join(filter(None, [label, describe_settings(point)])) or "base"
                if name in expanded:
                    raise ValueError(
                        f"the grid makes the variant {name[:80]!r} twice; remove the repeated value"
                    )
                if len(name) > MAX_NAME_LENGTH:
                    raise ValueError(
                        f"the label {name[:80]!r}… is over {MAX_NAME_LENGTH} characters; "
                        "give such values names, as variants"
                    )
                expanded[name] = merge(changes, *(nest(path, value) for path, value in point.items()))
        return expanded

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.search:
            if self.variants or self.grid or self.claims:
                with as_validation_errors():
                    raise refuse("search", "takes the place of variants, grid and claims; remove those")
            check_plain_data(
                {"search": [each for each in self.search.space.values() if isinstance(each, list)]}
            )
        size = 2 if self.search else len(self.variants or [None]) * math.prod(map(len, self.grid.values()))
        if size > MAX_VARIANTS:
            raise ValueError(f"the grid makes {size:,} variants; the limit is {MAX_VARIANTS}")
        check_run_count(size, len(self.seed_list))
        check_plain_data({"base": self.base, "variants": self.variants, "grid": self.grid})
        for label, changes in (self.variants or {}).items():
            if both := self.grid.keys() & flatten(changes).keys():
                raise ValueError(f"{min(both)} is set by both the grid and the variant {label!r}")
        labels = self.expand()
        for named in (label for claim in self.claims for label in (claim.variant, claim.against)):
            if isinstance(named, str) and named not in labels:
                raise ValueError(f"a claim names an {unknown('variant', named, labels)}")
        with as_validation_errors():
            for index, claim in enumerate(self.claims):
                self.check_metric(f"claims.{index}.metric", claim.metric, TOTALS)
                self.check_metric(f"claims.{index}.minus", claim.minus)
        return self

    def check_metric(self, field: str, name: str | None, totals: Collection[str] = ()) -> None:
        """Only an environment's info, or a user's own part, reports metrics that qscope does not know."""
        if name is None or name in totals or is_built_in(name) or name.startswith(INFO_PREFIX):
            return
        settings = (flatten(merge(self.base, changes)) for changes in self.expand().values())
        if not any(each.get(f"{kind}.kind") == "custom" for each in settings for kind in PARTS):
            raise refuse(field, unknown("metric", name, [*totals, *METRICS]))


class MoreSeeds(Section):
    seeds: Seeds
    """The seeds, or how many of those that have not been used."""
