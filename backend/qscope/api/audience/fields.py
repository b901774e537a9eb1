"""The fields of responses that the audience may read as they are.

Numbers, times and fixed choices such as a status are always shown. A secret can only be in text or in data
of no fixed type, so such a field is shown only if it is listed: here, in its view's `shown`, or in
`redaction.py` with its edit.
"""

from collections.abc import Collection, Iterator
from datetime import datetime
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel

from qscope.inspection.view import all_views

_SHOWN_BY_MODEL = {
    "Page": "items",
    # Runs
    "Run": "actions waiting_for",
    "Watched": "known",
    "RunConfig": "env device",
    "CustomPart": "name",
    "WrapperConfig": "name",
    "StateObservation": "leave_out",
    "MetricsMessage": "series",
    # The machine, and what there is to choose from
    "System": "version",
    "Gpu": "device name",
    "Environment": "id title description",
    "ReferenceScores": "published curves",
    "Preset": "description",
    "Metric": "name title unit help",
    # What several views and frames share
    "Ahead": "picture ending",
    "FrameHeader": "ending",
    "InputValue": "name",
    "LayerActivity": "name",
    "LayerHeading": "name description activation",
    "NetworkInput": "sees steps",
    "Saliency": "overlay background features unavailable",
    "Sheet": "picture",
    "StateView": "picture features",
    # Diagnosis
    "Check": "title",
    "Evidence": "text metrics",
    "Finding": "title explanation",
    "Remedy": "text",
    # Experiments and lessons
    "AcrossGames": "games",
    "Claim": "question metric minus because",
    "ExperimentHeading": "name lesson",
    "ExperimentRequest": "name",
    "Judgement": "measure",
    "Lesson": "id env",
    "LessonChart": "metric beside",
    "LessonFile": "title summary text long_version_of",
    "SearchSummary": "verdict importances",
    "Sweep": "setting env",
    "VariantSummary": "env",
}
SHOWN = {f"{model}.{field}" for model, fields in _SHOWN_BY_MODEL.items() for field in fields.split()}
SHOWN |= {field for view in all_views() for field in view.shown.split()}
_PLAIN = (bool, int, float, datetime, NoneType, Ellipsis)


def _leaves(annotation: Any) -> Iterator[Any]:
    """The types inside a type, such as str and Run in dict[str, list[Run]]. Plain ones are left out."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is None and annotation not in _PLAIN:
        yield annotation
    elif origin is not Literal:
        for part in parts[:1] if origin is Annotated else parts:
            yield from _leaves(part)


def _is_model(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def is_plain(annotation: Any) -> bool:
    return not any(_leaves(annotation))


def holds_text(annotation: Any) -> bool:
    """Text or untyped data of its own, apart from any that is inside a further model."""
    return not all(map(_is_model, _leaves(annotation)))


def listing(model: type[BaseModel], field: str, listed: Collection[str]) -> str | None:
    """The `Model.field` under which a field is listed, by its own model or by one that it derives from."""
    return next((name for base in model.__mro__ if (name := f"{base.__name__}.{field}") in listed), None)


def text_fields(annotation: Any) -> Iterator[tuple[type[BaseModel], str]]:
    """Every field that holds text, in the models of a type and in all that those contain."""
    for model in filter(_is_model, _leaves(annotation)):
        for name, field in model.model_fields.items():
            if holds_text(field.annotation):
                yield model, name
            yield from text_fields(field.annotation)
