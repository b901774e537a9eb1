"""Hiding the settings that may hold a secret, such as an API key in env_kwargs.

They appear in partial configs, and in the labels and run names that are made from a grid.
"""

import hmac
import re
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

from qscope.api.audience.fields import SHOWN, listing, text_fields
from qscope.config.limits import MAX_NAME_LENGTH
from qscope.config.run import RunConfig

HIDDEN = "(hidden)"

_PRIVATE = {name for model, name in text_fields(RunConfig) if not listing(model, name, SHOWN)} - {"name"}
# A label's parts are joined by " · ". A value may hold that too, so it ends only where a known part begins.
_NEXT_PART = rf" · (?:(?:{'|'.join(RunConfig.model_fields)})[.=]|seed \d|fork at \d|\S+-v\d)"
_PRIVATE_VALUE = re.compile(rf'\b((?:{"|".join(_PRIVATE)})(?:\.[^=]*=|=|": ))(.*?)(?={_NEXT_PART}|\Z)', re.S)
_KEY = secrets.token_bytes()


def is_private(path: str) -> bool:
    return not _PRIVATE.isdisjoint(path.split("."))


def hide_in_settings(settings: Any) -> Any:
    """For settings that are nested, or named by dotted path, or both."""
    match settings:
        case dict():
            return {
                path: hide_values(value) if is_private(path) else hide_in_settings(value)
                for path, value in settings.items()
            }
        case list():
            return list(map(hide_in_settings, settings))
    return settings


def hide_values(private: Any) -> Any:
    """Which arguments were given is no secret, and nor is the number of values in a grid."""
    if isinstance(private, list):
        return [HIDDEN] * len(private)
    return dict.fromkeys(private, HIDDEN) if isinstance(private, Mapping) else HIDDEN


def hide_in_label(label: str) -> str:
    """A value becomes a short keyed hash, so variants stay apart, and a guess at it cannot be checked."""

    def hashed(found: re.Match[str]) -> str:
        return f"{found[1]}#{hmac.digest(_KEY, found[2].encode(errors='replace'), 'sha256').hex()[:6]}"

    return _PRIVATE_VALUE.sub(hashed, label)


def hide_in_name(name: str) -> str:
    """A name at the limit may have been cut at the front, and lost the word that marks a value as private."""
    if len(name) >= MAX_NAME_LENGTH:
        name = "…" + re.sub(rf"\A.*?(?={_NEXT_PART}|\Z)", "", name, count=1, flags=re.S)
    return hide_in_label(name)


def hide_in_sentence(sentence: str, labels: Iterable[str]) -> str:
    """Knowing the labels tells where a value ends. After any other value, the rest is hidden with it."""
    private = sorted(filter(_PRIVATE_VALUE.search, labels), key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, private))})", sentence) if private else [sentence]
    return "".join(map(hide_in_label, pieces))
