"""Config, experiment and lesson files, and changes to them by `--set`."""

from collections.abc import Iterable
from typing import Any

from qscope.config.reading.requests import read_experiment, read_settings
from qscope.config.reading.yaml_text import find_line, load_yaml
from qscope.errors import InputError, Problem


def parse_config(content: bytes) -> dict[str, Any]:
    """Raises ValueError, naming the line where there is one."""
    config = load_yaml(content)
    if not isinstance(config, dict) or not all(isinstance(key, str) for key in config):
        raise ValueError("should be a mapping of settings, such as `env: CartPole-v1`")
    try:
        return _read(config)
    except InputError as error:
        raise InputError(*locate(error.problems, content)) from None


def apply_setting(config: dict[str, Any], setting: str) -> None:
    """Change a config by `a.b=c`, where c is read as it would be in a file."""
    path, equals, text = setting.partition("=")
    *sections, key = keys = [part.strip() for part in path.split(".")]
    if not equals or not all(keys):
        raise ValueError("should look like optimizer.lr=1e-4")
    inner = config
    for section in sections:
        if not isinstance(inner.get(section), dict):
            inner[section] = {}
        inner = inner[section]
    inner[key] = text if keys == ["name"] else load_yaml(text.encode(errors="replace"), tuple(keys))
    config.update(_read(config))


def locate(problems: Iterable[Problem], content: bytes) -> tuple[Problem, ...]:
    """Add the line of each problem's setting, where this file has it."""
    lines = ((problem, find_line(content, problem.field)) for problem in problems)
    return tuple(
        Problem(problem.field, f"{problem.cause} (line {line})") if line else problem
        for problem, line in lines
    )


def _read(config: dict[str, Any]) -> dict[str, Any]:
    """The keys of an experiment are not those of a run, so a file can be read as both."""
    return read_experiment(read_settings(config))
