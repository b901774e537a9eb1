"""The base of the bodies that the server sends."""

import math

from pydantic import BaseModel, ConfigDict


class ResponseModel(BaseModel):
    """Every field is always present."""

    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


def nan_if_null(number: float | None) -> float:
    """JSON and the database both hold a number that is not finite as null."""
    return math.nan if number is None else number
