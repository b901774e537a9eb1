"""Rewrite the tables of docs/configuration.md from the schema: python scripts/settings_reference.py"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from qscope.config.merging import KINDS, sections_of
from qscope.config.networks import ConvLayer
from qscope.config.run import RunConfig
from qscope.config.section import Section

PAGE = Path(__file__).parents[1] / "docs/configuration.md"
MARKER = "<!-- From here on, written by scripts/settings_reference.py -->\n"


def _help(text: str | None) -> str:
    return " ".join((text or "").split()).replace("|", "\\|")


def _values(field: FieldInfo) -> str:
    if get_origin(field.annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(field.annotation))
    if field.annotation is bool:
        return "`true`, `false`"
    bounds = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
    return ", ".join(
        f"{sign} {getattr(limit, name):,.11g}"
        for limit in field.metadata
        for name, sign in bounds.items()
        if hasattr(limit, name)
    )


def _table(kinds: dict[str, type[Section]]) -> Iterator[str]:
    owners: dict[tuple[str, str, str], list[str]] = {}
    for kind, section in kinds.items():
        for name, field in section.model_fields.items():
            if name != "kind" and not (section is RunConfig and sections_of(field.annotation)):
                owners.setdefault((name, _values(field), _help(field.description)), []).append(kind)
    yield "| Setting | Values | Meaning |\n|---|---|---|"
    for (name, values, meaning), having in owners.items():
        only = f" ({', '.join(having)})" if len(having) < len(kinds) else ""
        yield f"| `{name}`{only} | {values} | {meaning} |"


def reference() -> str:
    lines = ["\n## Top level\n", *_table({"": RunConfig})]
    for name, field in RunConfig.model_fields.items():
        if sections := sections_of(field.annotation):
            lines += [f"\n## `{name}`\n", f"{_help(field.description)}\n"]
            if kinds := KINDS.get(name):
                lines += [*(f"- `kind: {kind}`. {_help(model.__doc__)}" for kind, model in kinds.items()), ""]
            lines += _table(kinds or {"": sections[0]})
        if name == "network":
            lines += ["\nEach entry of `conv`:\n", *_table({"": ConvLayer})]
    return "\n".join(lines) + "\n"


def current_page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + reference()


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
