"""Settings named by dotted path, such as `optimizer.lr`."""

import json
from collections.abc import Mapping
from typing import Any


def _holds_settings(path: str) -> bool:
    """A section does, and so do a part's kwargs. Any deeper mapping is one value."""
    return "." not in path or (path.partition(".")[2] == "kwargs" and not path.startswith("env_kwargs."))


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        path = f"{prefix}{key}"
        flat |= (
            flatten(value, f"{path}.") if isinstance(value, dict) and _holds_settings(path) else {path: value}
        )
    return flat


def nest(path: str, value: Any, prefix: str = "") -> dict[str, Any]:
    first, dot, rest = path.partition(".")
    return (
        {first: nest(rest, value, f"{prefix}{first}.")}
        if dot and _holds_settings(prefix + first)
        else {path: value}
    )


def describe_settings(settings: Mapping[str, Any]) -> str:
    """Such as `CartPole-v1 · optimizer.lr=0.001`."""

    def show(path: str, value: Any) -> str:
        text = (
            value if isinstance(value, str) and value.isprintable() else json.dumps(value, ensure_ascii=False)
        )
        return text if path == "env" else f"{path}={text}"

    return " · ".join(show(path, value) for path, value in settings.items())
