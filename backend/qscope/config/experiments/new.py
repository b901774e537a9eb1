"""An experiment as it is first asked for. A stored one keeps its meaning, so these rules never touch it."""

from typing import Any, Self

from pydantic import model_validator

from qscope.config.experiments.request import ExperimentRequest, MoreSeeds, choose_seeds
from qscope.config.reading.numerals import is_number, read_number
from qscope.config.reading.requests import read_experiment
from qscope.config.resolving import validate
from qscope.config.section import as_validation_errors
from qscope.errors import refuse, within


class NewExperiment(ExperimentRequest):
    """Each variant is run at each point of the grid, on each seed."""

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        with as_validation_errors():
            return _seeds_from_base(read_experiment(given)) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _levels_are_not_labels(self) -> Self:
        numbered = {
            label: read_number(label) for label in self.expand() if "," not in label and is_number(label)
        }
        for index, claim in enumerate(self.claims):
            for label, number in numbered.items():
                if claim.against == number and label != claim.variant:
                    cause = (
                        f'could mean the variant {label} or a fixed level; write "{label}" in quotes for the '
                        "variant, or give the variant another label"
                    )
                    with as_validation_errors():
                        raise refuse(f"claims.{index}.against", cause)
        return self


def _seeds_from_base(asked: dict[str, Any]) -> dict[str, Any]:
    """A count of seeds starts at the base's seed, if it has one."""
    if not isinstance(asked.get("base"), dict) or "seed" not in asked["base"]:
        return asked
    base = dict(asked["base"])
    with within("base"):
        first = validate({"env": "", "seed": base.pop("seed")}).seed
    wanted = MoreSeeds(seeds=asked.get("seeds", ExperimentRequest.model_fields["seeds"].default)).seeds
    seeds = choose_seeds(wanted, used=[first - 1])
    if first not in seeds:
        raise refuse(
            "base.seed", f"would not be used, as seeds does not list {first}; add it, or remove this"
        )
    return asked | {"base": base, "seeds": seeds}
