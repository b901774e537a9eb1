"""Reading a typed value by its setting's type. Forms, files, JSON and `--set` all end up here."""

import re
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from qscope.config.limits import MAX_YAML_BYTES
from qscope.config.reading.numerals import read_number, split_numbers
from qscope.config.reading.yaml_text import load_yaml


def read_value(value: Any, expected: Any) -> Any:
    """Turn text into the number, choice, list or mapping that is expected. Checking it is left to pydantic.

    Raises ValueError for text that means no such value, or two of them.
    """
    options = _options(expected)
    item = next((get_args(each)[0] for each in options if get_origin(each) in (list, tuple)), None)
    if isinstance(value, list):
        return value if item in (None, Any) else [read_value(each, item) for each in value]
    takes_number, takes_numbers = _takes_number(expected), _takes_number(item)
    if not isinstance(value, str) or str in options:
        return [value] if takes_numbers and not takes_number and isinstance(value, int | float) else value

    text = value.strip()
    choices = [choice for each in options if get_origin(each) is Literal for choice in get_args(each)]
    if text.lower() in choices:
        return text.lower()
    if NoneType in options and text.lower() in ("null", "none", "~"):
        return None
    if takes_numbers and not text.startswith("["):
        numbers = read_values(text, item)
        return numbers[0] if takes_number and len(numbers) == 1 and not text.endswith(",") else numbers
    if item is not None and text.startswith(("[", "- ")):
        return read_value(_load(text), expected)
    if any(get_origin(each) is dict for each in options):
        mapping = _load(text, "kwargs")
        return mapping if isinstance(mapping, dict) else value
    return read_number(text, whole=float not in options) if takes_number else value


def read_values(text: str, item: Any, path: str = "") -> list[Any]:
    """A list that is typed with no brackets, such as a sweep's `1,000, 2,500`, for the setting at `path`."""
    if len(text) > MAX_YAML_BYTES:
        raise ValueError(f"may be {MAX_YAML_BYTES // 1024} KiB at most")
    if item is Any and re.search(r"\d,\d", text) and re.fullmatch(r"[-+\d.,;e\s]*", text):
        item = float
    if _takes_number(item):
        adapter = TypeAdapter(item)
        values: Any = split_numbers(text, float not in _options(item), lambda each: _is_valid(adapter, each))
    elif not isinstance(values := _load(f"[{text}]", path), list):
        raise ValueError("should have a space after each comma between values, and brackets around a list")
    return [read_value(value, item) for value in values]


def _options(expected: Any) -> list[Any]:
    """The types that a union allows, without their constraints."""
    if get_origin(expected) is Annotated:
        return _options(get_args(expected)[0])
    if get_origin(expected) in (Union, UnionType):
        return [option for member in get_args(expected) for option in _options(member)]
    return [expected]


def _takes_number(expected: Any) -> bool:
    return any(option in (int, float) for option in _options(expected))


def _is_valid(adapter: TypeAdapter[Any], value: Any) -> bool:
    try:
        adapter.validate_python(value)
    except ValidationError:
        return False
    return True


def _load(text: str, path: str = "") -> Any:
    try:
        return load_yaml(text.encode(errors="replace"), tuple(path.split(".")))
    except ValueError as error:
        raise ValueError(str(error).removeprefix("line 1: ")) from None
