"""Making the audience's copy of a response."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from qscope.api.audience.fields import SHOWN, holds_text, is_plain, listing
from qscope.api.audience.private_settings import (
    HIDDEN,
    hide_in_label,
    hide_in_name,
    hide_in_sentence,
    hide_in_settings,
    hide_values,
    is_private,
)
from qscope.config.experiments.request import ExperimentRequest
from qscope.config.experiments.search import Space
from qscope.protocol.rest.comparison import Judgement, Summary, Sweep

T = TypeVar("T")
Edit = Callable[[Any, Any], Any]  # (a field's value, the model that holds it) → what the audience gets

NO_REASON = "Only the owner can see why."


def redact(value: T, edit_text: Callable[[str], str] = str) -> T:
    """Each model inside is redacted by its own fields' rules. Other text goes through `edit_text`."""
    result: Any = value
    match value:
        case BaseModel():
            edited = {name: edit(getattr(value, name), value) for name, edit in _edits(type(value))}
            result = value.model_copy(update=edited) if edited else value
        case str():
            result = edit_text(value)
        case dict():
            result = {redact(key, edit_text): redact(item, edit_text) for key, item in value.items()}
        case list() | tuple():
            result = type(value)(redact(item, edit_text) for item in value)
    return result  # type: ignore[no-any-return]


def _show(value: Any, _model: Any) -> Any:
    return redact(value)


def _withhold(value: Any, _model: Any) -> Any:
    return type(value)() if isinstance(value, str | list | dict) else None


def _error(error: str | None, _model: Any) -> str | None:
    """It may quote a path, a line of code or an argument."""
    return error and NO_REASON


def _name(name: str, _model: Any) -> str:
    return hide_in_name(name)


def _arguments(arguments: Any, _model: Any) -> Any:
    return hide_values(arguments)


def _settings(settings: Any, _model: Any) -> Any:
    return redact(hide_in_settings(settings), hide_in_label)


def _outline(request: ExperimentRequest, _model: Any) -> ExperimentRequest:
    """The variants by name alone. With its values hidden, a grid would no longer make their labels."""
    variants: dict[str, Any] = {label: {} for label in request.expand()}
    return redact(request.model_copy(update={"base": {}, "variants": variants or None, "grid": {}}))


def _space(space: Space, _model: Any) -> Space:
    return {path: [HIDDEN] if is_private(path) else _settings(each, None) for path, each in space.items()}


def _sweeps(sweeps: list[Sweep], _model: Any) -> list[Sweep]:
    return redact([sweep for sweep in sweeps if not is_private(sweep.setting)])


def _labels(value: Any, _model: Any) -> Any:
    return redact(value, hide_in_label)


def _summary_sentences(value: Any, summary: Summary) -> Any:
    return redact(value, lambda sentence: hide_in_sentence(sentence, summary.order))


def _judgement_sentences(value: Any, judgement: Judgement) -> Any:
    labels = [side.variant for side in judgement.sides]
    return redact(value, lambda sentence: hide_in_sentence(sentence, labels))


_FIELDS_BY_EDIT: dict[Edit, str] = {
    _withhold: """Run.notes Run.tags Run.provenance Provenance.hardware Provenance.imported_code
        Provenance.versions Environment.unavailable Gpu.uuid System.gpu_problem Lessons.problems
        Watched.config Watched.lacks""",
    _error: "Run.error Evaluation.error StatusMessage.playback_error SearchState.error",
    _name: "Run.name RunConfig.name Lineage.name",
    _arguments: "RunConfig.env_kwargs CustomPart.kwargs WrapperConfig.kwargs",
    _settings: """ExperimentRequest.base ExperimentRequest.variants ExperimentRequest.grid Remedy.changes
        Summary.differences Trial.changes TrialSummary.changes BestTrial.changes""",
    _space: "Search.space SearchSummary.space",
    _outline: "Experiment.request",
    _sweeps: "Summary.sweeps",
    _labels: """AcrossGames.methods Claim.against Claim.variant Curves.variants ExperimentHeading.variants
        Lesson.variants Pair.against Pair.variant Run.variant Side.variant Summary.order Summary.variants
        Sweep.lines SweepPoint.variant AcrossGames.order""",
    _summary_sentences: "Summary.notes",
    _judgement_sentences: "Judgement.text Judgement.notes",
}
EDITS = dict.fromkeys(SHOWN, _show) | {
    field: edit for edit, fields in _FIELDS_BY_EDIT.items() for field in fields.split()
}


@cache
def _edits(model: type[BaseModel]) -> list[tuple[str, Edit]]:
    edits = []
    for name, field in model.model_fields.items():
        if listed := listing(model, name, EDITS):
            edits.append((name, EDITS[listed]))
        elif not is_plain(field.annotation):
            edits.append((name, _withhold if holds_text(field.annotation) else _show))
    return edits
