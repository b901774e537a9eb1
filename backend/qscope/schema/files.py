"""A run config as people write it. YAML 1.2 reads 1e-4 as a number and `no` as text, and covers JSON."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ruamel.yaml import YAML, AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from qscope.schema.limits import MAX_CONFIG_DEPTH, MAX_YAML_BYTES
from qscope.schema.problems import Problem

_TEXT, _NULL = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"
_CHOICES = {"preset", "kind", "device", "precision", "loss", "activation", "init", "schedule", "pool"}
_FREE_FORM = {"env_kwargs", "kwargs"}
_ADVICE = {
    "found character '\\t'": "indent with spaces, not tabs",
    "mapping values are not allowed": "check the indentation, and the space after the colon above",
}


def parse_config(content: bytes) -> dict[str, Any]:
    """Raises ValueError, naming the line where there is one."""
    config = _load(content)
    if not isinstance(config, dict) or not all(isinstance(key, str) for key in config):
        raise ValueError("should be a mapping of settings, such as `env: CartPole-v1`")
    return config


def apply_setting(config: dict[str, Any], setting: str) -> None:
    """Change a config by `a.b=c`, where c is read as it would be in a file."""
    path, equals, text = setting.partition("=")
    *sections, key = keys = [part.strip() for part in path.split(".")]
    if not equals or not all(keys):
        raise ValueError("should look like optimizer.lr=1e-4")
    for section in sections:
        if not isinstance(config.get(section), dict):
            config[section] = {}
        config = config[section]
    config[key] = text if keys == ["name"] else _load(text.encode(errors="replace"), tuple(keys))


def locate(problems: Iterable[Problem], content: bytes) -> tuple[Problem, ...]:
    """Add the line of each problem's setting, where this file has it."""
    root = None
    with suppress(ValueError), _as_value_errors():
        root = _compose(content)
    lines = ((problem, _line_of(root, problem.field.split("."))) for problem in problems)
    return tuple(
        Problem(problem.field, f"{problem.cause} (line {line})") if line else problem
        for problem, line in lines
    )


def _line_of(node: Node | None, path: list[str]) -> int | None:
    children: dict[str, tuple[Node, Node]] = {}
    if isinstance(node, MappingNode):
        children = {str(key.value): (key, value) for key, value in node.value}
    elif isinstance(node, SequenceNode):
        children = {str(index): (item, item) for index, item in enumerate(node.value)}
    if path[0] not in children:
        return None
    start, value = children[path[0]]
    return _line_of(value, path[1:]) if path[1:] else int(start.start_mark.line) + 1


def _load(content: bytes, path: tuple[str, ...] = ()) -> Any:
    with _as_value_errors():
        root = _compose(content)
        _read_as_meant(root, path)
        return root and YAML(typ="safe", pure=True).constructor.construct_document(root)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except MarkedYAMLError as error:
        raise ValueError(_explain(error)) from None
    except ValueError:
        raise
    except YAMLError as error:
        raise ValueError(f"cannot be read as YAML in UTF-8 or UTF-16: {error}") from None
    except Exception as error:  # ruamel lets its own faults out, as for `!!int` with no number
        raise ValueError(
            f"holds a tag, directive, key or number that cannot be read ({error!s:.80})"
        ) from None


def _explain(error: MarkedYAMLError) -> str:
    """An unclosed quote or bracket is noticed long after the line that holds it."""
    text = f"line {error.problem_mark.line + 1}: {error.problem}"
    for start, advice in _ADVICE.items():
        if str(error.problem).startswith(start):
            return f"{text}; {advice}"
    if error.context and error.context_mark and error.context_mark.line != error.problem_mark.line:
        return f"{text}, {error.context} that begins on line {error.context_mark.line + 1}"
    return text


def _read_as_meant(node: Node | None, path: tuple[str, ...]) -> None:
    if isinstance(node, MappingNode):
        for key, value in node.value:
            _read_as_meant(key, ())
            _read_as_meant(value, (*path, str(key.value)))
    elif isinstance(node, SequenceNode):
        for item in node.value:
            _read_as_meant(item, (*path, ""))
    elif isinstance(node, ScalarNode):
        # JSON escapes an emoji as a pair of surrogates, which YAML leaves apart.
        node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if path == ("name",):  # a run may be called 2024-05-01 or 1e-4
            node.tag, node.value = _TEXT, "" if node.tag == _NULL else node.value
        elif path and path[-1] in _CHOICES and not _FREE_FORM.intersection(path):
            node.value = node.value.lower()


def _compose(content: bytes) -> Node | None:
    """Checked before anything is built, since nesting and aliases can both make a small file cost a lot."""
    if len(content) > MAX_YAML_BYTES:
        raise ValueError(f"a YAML config may be {MAX_YAML_BYTES // 1024} KiB at most")
    depth = 0
    for event in YAML(typ="safe", pure=True).parse(content):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if isinstance(event, AliasEvent):
            raise ValueError(f"line {event.start_mark.line + 1}: write the value out, in place of an alias")
        if depth > MAX_CONFIG_DEPTH:
            raise ValueError(f"line {event.start_mark.line + 1}: nested more than {MAX_CONFIG_DEPTH} deep")
    root: Node | None = YAML(typ="safe", pure=True).compose(content)
    return root
