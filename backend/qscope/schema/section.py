"""The base of every part of a run config."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from qscope.schema.limits import MAX_STEPS

Period = Annotated[int, Field(ge=1, le=MAX_STEPS)]
Steps = Annotated[int, Field(ge=0, le=MAX_STEPS)]
Fraction = Annotated[float, Field(ge=0, le=1)]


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
    def _truth_is_not_a_number(cls, given: Any) -> Any:
        for key, value in given.items() if isinstance(given, dict) else ():
            field = cls.model_fields.get(key)
            if isinstance(value, bool) and field and field.annotation is not bool:
                raise PydanticCustomError("truth_value", "cannot be true or false", {"key": key})
        return given
