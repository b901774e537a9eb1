"""YAML as people write it. Version 1.2 reads 1e-4 as a number, and covers JSON.

Where YAML alone would misread a number, as in `3.000` or `{lr: 0,001}`, it is left as text, to be read once
the setting's type is known (see `values.py`).
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML, AliasEvent, CollectionEndEvent, CollectionStartEvent
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from qscope.config.limits import MAX_CONFIG_DEPTH, MAX_YAML_BYTES
from qscope.config.reading.numerals import is_number

_TEXT, _NULL, _BOOL = (f"tag:yaml.org,2002:{name}" for name in ("str", "null", "bool"))
_FREE_FORM = {"env_kwargs", "kwargs"}  # arguments for a user's code, whose types are not known
_WHOLE_PART = re.compile(r"[-+]?([\d,]+|[1-9]\d{0,2}(\.\d{3})+)")
_ADVICE = {
    "found character '\\t'": "indent with spaces, not tabs",
    "found character '`'": "remove the ``` lines of Markdown",
    "mapping values are not allowed": "check the indentation, and for a plain space after the colon above",
}


def load_yaml(content: bytes, path: tuple[str, ...] = ()) -> Any:
    """`path` says which setting `content` is the value of. Raises ValueError, naming the line."""
    with _as_value_errors():
        root = _compose(content)
        return root and YAML(typ="safe", pure=True).constructor.construct_document(_as_meant(root, path))


def find_line(content: bytes, field: str) -> int | None:
    with suppress(ValueError), _as_value_errors():
        return _line_of(_compose(content), field)
    return None


def _line_of(node: Node | None, field: str) -> int | None:
    children: dict[str, tuple[Node, Node]] = {}
    if isinstance(node, MappingNode):
        children = {str(key.value): (key, value) for key, value in node.value}
    elif isinstance(node, SequenceNode):
        children = {str(index): (item, item) for index, item in enumerate(node.value)}
    if field in children:
        return _line(children[field][0])
    name = next((name for name in children if field.startswith(f"{name}.")), None)  # a key may hold dots
    return None if name is None else _line_of(children[name][1], field.removeprefix(f"{name}."))


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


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


def _as_meant(node: Node, path: tuple[str, ...]) -> Node:
    is_free_form = bool(_FREE_FORM.intersection(path))
    if isinstance(node, MappingNode):
        node.value = [
            (_as_meant(key, ()), _as_meant(value, (*path, *str(key.value).split("."))))
            for key, value in _rejoin_numbers(node)
        ]
    elif isinstance(node, SequenceNode):
        if text := _list_with_inner_commas(node):
            if is_free_form:
                raise _unclear_comma(node, f"[{text}]")
            return _text_node(f"{text},", node, node)  # the last comma keeps a single number a list
        node.value = [_as_meant(item, (*path, "")) for item in node.value]
    elif path == ("name",):  # a run may be called 2024-05-01 or 1e-4
        node.tag, node.value = _TEXT, "" if node.tag == _NULL else node.value
    elif _is_bare(node) and is_free_form:
        if node.value.lower() in ("yes", "no", "on", "off"):
            node.tag = _BOOL
        elif "," in node.value and is_number(node.value):
            raise _unclear_comma(node, node.value)
    elif (
        _is_bare(node) and path and "claims" not in path and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", node.value)
    ):
        node.tag = _TEXT  # in a claim it would be a label, which is spelt as the number prints
    if isinstance(node, ScalarNode):
        # JSON escapes an emoji as a pair of surrogates, which YAML leaves apart.
        node.value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return node


def _is_bare(node: Node) -> bool:
    """Whether it is a scalar with no quotes and no tag."""
    return isinstance(node, ScalarNode) and len(node.value) == node.end_mark.index - node.start_mark.index


def _text_node(text: str, first: Node, last: Node) -> ScalarNode:
    return ScalarNode(_TEXT, text, first.start_mark, last.end_mark)


def _are_adjacent(left: Node, right: Node) -> bool:
    """Whether only a comma parts them."""
    return bool(right.start_mark.index == left.end_mark.index + 1)


def _may_be_one_number(left: Node, right: Node) -> bool:
    if not (_is_bare(left) and _is_bare(right) and _are_adjacent(left, right)):
        return False
    return bool(_WHOLE_PART.fullmatch(left.value) and right.value[:1].isdigit())


def _rejoin_numbers(mapping: MappingNode) -> list[tuple[Node, Node]]:
    """To YAML, `{lr: 0,001}` is an lr of 0, and then a key 001 that has no value."""
    pairs: list[tuple[Node, Node]] = []
    for key, value in mapping.value:
        is_lone_key = mapping.flow_style and value.tag == _NULL and not value.value
        if is_lone_key and pairs and _may_be_one_number(pairs[-1][1], key):
            name, start = pairs.pop()
            key, value = name, _text_node(f"{start.value},{key.value}", start, key)
        elif is_lone_key and _is_bare(key) and ":" in key.value:
            raise ValueError(f"line {_line(key)}: put a space after the colon in {key.value:.60}")
        pairs.append((key, value))
    return pairs


def _list_with_inner_commas(sequence: SequenceNode) -> str | None:
    """The text of a list such as `[1,000, 2,500]`. `[64,64]` and `[64, 64]` are plain lists."""
    items = sequence.value
    joins = [_may_be_one_number(left, right) for left, right in pairwise(items)]
    if not any(joins) or not all(map(_is_bare, items)):
        return None
    commas = ("," if is_joined else ", " for is_joined in joins)
    text = items[0].value + "".join(comma + item.value for comma, item in zip(commas, items[1:], strict=True))
    is_compact = all(_are_adjacent(left, right) for left, right in pairwise(items))
    return None if is_compact and not re.search(r",0\d", text) else text


def _unclear_comma(node: Node, written: str) -> ValueError:
    return ValueError(
        f"line {_line(node)}: a comma in {written:.60} may be part of a number; "
        "write numbers as 0.5 and 1000, a list as [1, 2], and text in quotes"
    )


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
