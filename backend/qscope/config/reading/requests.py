"""Reading each value of a request as it was meant, before settings are merged or compared."""

from collections.abc import Mapping
from typing import Any, Union

from qscope.config.merging import SETTINGS, merge
from qscope.config.paths import flatten, nest
from qscope.config.reading.values import read_value, read_values
from qscope.config.resolving import check_plain_data
from qscope.errors import naming, refuse, within

_SECTIONS = {path.partition(".")[0] for path in SETTINGS if "." in path}


def read_request(request: Mapping[str, Any]) -> dict[str, Any]:
    """As `read_settings`, and the result can be stored as JSON."""
    read = read_settings(request)
    check_plain_data(read)
    return read


def read_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A partial run config. A key may be a dotted path. Raises `InputError`, naming the setting."""
    read: dict[str, Any] = {}
    for key, value in settings.items():
        if "." in str(key) and str(key).partition(".")[0] in SETTINGS:
            [(key, value)] = nest(str(key), value).items()
        if isinstance(value, dict):
            value = {name: _read_setting(f"{key}.{name}", item) for name, item in value.items()}
        else:
            value = _read_setting(key, value)
        if key in read:
            both_nest = isinstance(value, dict) and isinstance(read[key], dict)
            if not both_nest or flatten({key: value}).keys() & flatten({key: read[key]}).keys():
                raise refuse(key, "gives a setting twice, once by its dotted path")
            value = merge({key: read[key]}, {key: value})[key]
        read[key] = value
    return read


def read_experiment(asked: Mapping[str, Any]) -> dict[str, Any]:
    """A part that is left empty in YAML is null, and changes nothing."""
    read = dict(asked)
    for key, empty in (("base", {}), ("grid", {}), ("claims", [])):
        if key in read and read[key] is None:
            read[key] = empty
    if isinstance(base := read.get("base"), dict):
        read["base"] = _read_part("base", base)
    if isinstance(variants := read.get("variants"), dict):
        read["variants"] = {label: _read_part(f"variants.{label}", each) for label, each in variants.items()}
    if isinstance(grid := read.get("grid"), dict):
        with within("grid"):
            read["grid"] = {
                path: _read_sweep(str(path).strip(), values) for path, values in flatten(grid).items()
            }
    if isinstance(search := read.get("search"), dict) and isinstance(search.get("space"), dict):
        with within("search.space"):
            read["search"] = search | {"space": _read_space(search["space"])}
    return read


def _read_space(space: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A mapping holds further settings if it stands for a section, and is a range if not."""
    read: dict[str, Any] = {}
    for key, given in space.items():
        path = prefix + str(key).strip()
        is_section = path == "env_kwargs" or path.partition(".")[2] == "kwargs" or path in _SECTIONS
        if isinstance(given, dict) and is_section:
            read |= _read_space(given, f"{path}.")
        elif isinstance(given, dict):
            read[path] = given | {end: _read_end(path, given[end]) for end in ("low", "high") if end in given}
        elif isinstance(given, list | str | None):
            read[path] = _read_sweep(path, given)
        else:
            raise refuse(path, "should be a list of values, or a range such as {low: 1, high: 10}")
    return read


def _read_end(path: str, end: Any) -> Any:
    if not isinstance(read := _read_setting(path, end), int | float) and (path in SETTINGS or end is None):
        raise refuse(
            path, "a range needs a setting that is one number, and two numbers; else list the values"
        )
    return read


def _read_part(name: str, changes: Any) -> Any:
    with within(name):
        return read_settings(changes or {}) if isinstance(changes, dict | None) else changes


def _read_sweep(path: str, values: Any) -> Any:
    if not path:
        raise refuse("", "a row has values but no setting; choose the setting to sweep, such as optimizer.lr")
    if isinstance(values, str):
        with naming(path):
            values = read_values(values, _type_of(path), path)
    if values in (None, []):
        raise refuse(path, "has no values to try")
    if not isinstance(values, list):
        values = [values]
    return [_read_swept(path, value) for value in values]


def _read_swept(path: str, value: Any) -> Any:
    is_section = isinstance(value, dict) and "." not in path
    return read_settings({path: value})[path] if is_section else _read_setting(path, value)


def _read_setting(path: str, value: Any) -> Any:
    if path == "device" and isinstance(value, str):
        return value.strip().lower()
    with naming(path):
        return read_value(value, _type_of(path))


def _type_of(path: str) -> Any:
    """Whichever kind its section has."""
    types = tuple(field.rebuild_annotation() for field in SETTINGS.get(path, ()))
    return Union[types] if types else Any  # noqa: UP007
