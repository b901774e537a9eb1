"""Laying one set of settings over another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pydantic.fields import FieldInfo

from qscope.schema.config import RunConfig
from qscope.schema.section import Section


@dataclass(frozen=True)
class Share:
    """A preset's value that follows another setting, whoever gave that one."""

    fraction: float
    of: str = "total_steps"


def sections_of(annotation: Any) -> list[type[Section]]:
    """The section models that a field of this type can hold."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return [annotation]
    return [section for part in get_args(annotation) for section in sections_of(part)]


KINDS: dict[str, dict[str, type[Section]]] = {
    name: {section.model_fields["kind"].default: section for section in sections_of(field.annotation)}
    for name, field in RunConfig.model_fields.items()
    if field.discriminator
}


def _list_settings() -> dict[str, list[FieldInfo]]:
    settings = {name: [field] for name, field in RunConfig.model_fields.items()}
    for name, field in RunConfig.model_fields.items():
        for section in sections_of(field.annotation):
            for key, inner in section.model_fields.items():
                settings.setdefault(f"{name}.{key}", []).append(inner)
    return settings


# Every setting by dotted path, with its field in each kind that has it.
SETTINGS = _list_settings()


def merge(base: Mapping[str, Any], *layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge key by key. A new `kind` drops the keys beneath it that the kind does not have."""
    merged = dict(base)
    for layer in layers:
        for key, value in layer.items():
            beneath = merged.get(key)
            if isinstance(value, dict) and isinstance(beneath, dict):
                if section := KINDS.get(key, {}).get(str(value.get("kind"))):
                    beneath = {name: kept for name, kept in beneath.items() if name in section.model_fields}
                value = beneath | value
            merged[key] = value
    return merged
