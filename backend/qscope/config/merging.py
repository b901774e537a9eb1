"""Laying one set of settings over another."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from pydantic.fields import FieldInfo

from qscope.config.run import RunConfig
from qscope.config.section import Section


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


def _merged_kwargs(key: str, beneath: dict[str, Any], value: dict[str, Any]) -> dict[str, Any]:
    old, new = beneath.get("kwargs"), value.get("kwargs", {})
    if f"{key}.kwargs" not in SETTINGS or not (isinstance(old, dict) and isinstance(new, dict)):
        return {}
    is_another_part = "name" in beneath and value.get("name", beneath["name"]) != beneath["name"]
    return {"kwargs": new if is_another_part else old | new}


def merge(base: Mapping[str, Any], *layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge key by key. A new `kind` drops the keys that it lacks, and a new part the old one's `kwargs`."""
    merged = dict(base)
    for layer in layers:
        for key, value in layer.items():
            beneath = merged.get(key)
            if isinstance(value, dict) and isinstance(beneath, dict):
                if section := KINDS.get(key, {}).get(str(value.get("kind"))):
                    beneath = {name: kept for name, kept in beneath.items() if name in section.model_fields}
                value = beneath | value | _merged_kwargs(key, beneath, value)
            merged[key] = value
    return merged
