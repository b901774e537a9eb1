"""A run config as people write it. YAML 1.2 reads 1e-4 as a number and `no` as text, and covers JSON."""

from typing import Any

from ruamel.yaml import YAML, AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from qscope.schema.limits import MAX_CONFIG_DEPTH, MAX_YAML_BYTES


def parse_config(content: bytes) -> dict[str, Any]:
    """Raises ValueError, naming the line where there is one."""
    if len(content) > MAX_YAML_BYTES:
        raise ValueError(f"a YAML config may be {MAX_YAML_BYTES // 1024} KiB at most")
    try:
        _check_shape(content)
        config = YAML(typ="safe", pure=True).load(content)
    except MarkedYAMLError as error:
        raise ValueError(f"line {error.problem_mark.line + 1}: {error.problem}") from None
    except (YAMLError, TypeError) as error:
        raise ValueError(f"cannot be read as YAML in UTF-8 or UTF-16: {error}") from None
    if not isinstance(config, dict) or not all(isinstance(key, str) for key in config):
        raise ValueError("should be a mapping of settings, such as `env: CartPole-v1`")
    return config


def _check_shape(content: bytes) -> None:
    """Before anything is built, since nesting and aliases can both make a small file cost a lot."""
    depth = 0
    for event in YAML(typ="safe", pure=True).parse(content):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if isinstance(event, AliasEvent):
            raise ValueError(f"line {event.start_mark.line + 1}: write the value out, in place of an alias")
        if depth > MAX_CONFIG_DEPTH:
            raise ValueError(f"line {event.start_mark.line + 1}: nested more than {MAX_CONFIG_DEPTH} deep")
