"""Settings named by dotted path, such as `optimizer.lr`."""

import json
from collections.abc import Mapping
from typing import Any


def flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """One level deep, as merging is."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            {f"{key}.{name}": item for name, item in value.items()}
            if isinstance(value, dict)
            else {key: value}
        )
    return flat


def nest(path: str, value: Any) -> dict[str, Any]:
    section, dot, name = path.partition(".")
    return {section: {name: value} if dot else value}


def describe_settings(settings: Mapping[str, Any]) -> str:
    """Such as `CartPole-v1 · optimizer.lr=0.001`."""

    def show(path: str, value: Any) -> str:
        text = (
            value if isinstance(value, str) and value.isprintable() else json.dumps(value, ensure_ascii=False)
        )
        return text if path == "env" else f"{path}={text}"

    return " · ".join(show(path, value) for path, value in settings.items())
