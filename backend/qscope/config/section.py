"""The base of every part of a run config."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from qscope.config.limits import MAX_NAME_LENGTH, MAX_SEED, MAX_STEPS
from qscope.config.reading.values import read_value
from qscope.errors import InputError, naming, refuse

Period = Annotated[int, Field(ge=1, le=MAX_STEPS)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Steps = Annotated[int, Field(ge=0, le=MAX_STEPS)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Label = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f]*$"
    ),
]
Seed = Annotated[int, Field(ge=0, le=MAX_SEED)]


@contextmanager
def as_validation_errors() -> Iterator[None]:
    """Lets a model's validator blame a field, where pydantic would blame the whole model."""
    try:
        yield
    except InputError as error:
        details = [
            InitErrorDetails(
                type="value_error", loc=tuple(each.field.split(".")), input={}, ctx={"error": each.cause}
            )
            for each in error.problems
        ]
        raise ValidationError.from_exception_data("request", details) from None


class Section(BaseModel):
    """Immutable and closed to unknown keys. A field's docstring is its help in the form and the docs."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _read_as_typed(cls, given: Any) -> Any:
        """Left to itself, pydantic takes the text 3.000 for the integer 3, and true for 1."""
        if not isinstance(given, dict):
            return given
        read = dict(given)
        with as_validation_errors():
            for key, field in cls.model_fields.items():
                if isinstance(given.get(key), bool) and field.annotation is not bool:
                    raise refuse(key, "cannot be true or false")
                if key in given:
                    with naming(key):
                        read[key] = read_value(given[key], field.annotation)
        return read
