"""From what a user asked for to a config with every value filled in."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from qscope.config.hints import explain_unknown_setting
from qscope.config.limits import MAX_CONFIG_DEPTH, MAX_NAME_LENGTH, MAX_PERIODIC_CHECKPOINTS
from qscope.config.merging import KINDS, Share, merge, sections_of
from qscope.config.run import RunConfig
from qscope.config.section import Section
from qscope.errors import InputError, Problem, refuse, unknown

_MOST_PROBLEMS = 20
_LEAST_ATARI_PERIOD = 5000  # scoring a checkpoint plays about as many steps


def check_plain_data(request: Mapping[str, Any]) -> None:
    """Refuse what could not be stored as strict JSON, before anything recurses into it."""
    for field, value in request.items():
        level = [value]
        for _ in range(MAX_CONFIG_DEPTH):
            nested = (item.values() if isinstance(item, dict) else item for item in level if _nests(item))
            level = [child for children in nested for child in children]
        if level:
            raise refuse(field, f"is nested more than {MAX_CONFIG_DEPTH} levels deep")
        try:
            json.dumps({field: value}, allow_nan=False, ensure_ascii=False).encode()
        except (TypeError, ValueError) as error:
            cause = "must hold only finite numbers, valid text, lists and mappings"
            raise refuse(ascii(field)[1:-1], cause) from error


def _nests(value: Any) -> bool:
    return isinstance(value, dict | list | tuple)


def validate(values: Mapping[str, Any]) -> RunConfig:
    try:
        return RunConfig.model_validate(values)
    except ValidationError as error:
        # Of a union such as "auto or a count", the last member's complaint is the useful one.
        by_field = {problem.field: problem for problem in map(_problem, error.errors()[:_MOST_PROBLEMS])}
        raise InputError(*by_field.values()) from None


def default_metrics_every(total_steps: int) -> int:
    """About a thousand points to a run."""
    return min(2000, max(50, 50 * round(total_steps / 50_000)))


def resolve(base: Mapping[str, Any], request: Mapping[str, Any]) -> RunConfig:
    """Merge a request over a preset or a parent's config, and settle all that follows from the result."""
    values = merge(base, request)
    anchors = validate({key: values[key] for key in ("env", "total_steps", "learning_starts")})
    config = validate(_settle_shares(values, anchors))
    total = config.total_steps
    values = config.model_dump() | {"name": config.name.strip()}
    for section, key, default in [
        (values, "name", f"{config.env} · {config.preset} · seed {config.seed}"[-MAX_NAME_LENGTH:]),
        (values["checkpoint"], "every", max(math.ceil(total / 20), _LEAST_ATARI_PERIOD * bool(config.atari))),
        (values, "metrics_every", default_metrics_every(total)),
        (values["optimizer"], "decay_steps", total),
        (values["replay"], "beta_steps", total),
    ]:
        if key in section and not section[key]:
            section[key] = default
    if total // values["checkpoint"]["every"] > MAX_PERIODIC_CHECKPOINTS:
        every, most = values["checkpoint"]["every"], MAX_PERIODIC_CHECKPOINTS
        raise refuse(
            "checkpoint.every" if "checkpoint" in request else "total_steps",
            f"{total:,} steps with a checkpoint every {every:,} make over {most:,} checkpoints; "
            f"stop at {every * most:,}, or make checkpoint.every at least {math.ceil(total / most):,}",
        )
    return validate(values)


def _settle_shares(value: Any, anchors: RunConfig) -> Any:
    if isinstance(value, Share):
        return math.ceil(round(value.fraction * getattr(anchors, value.of), 6))
    if isinstance(value, dict):
        return {key: _settle_shares(item, anchors) for key, item in value.items()}
    return value


def _problem(error: ErrorDetails) -> Problem:
    path, section = _follow(error["loc"])
    field, given = ".".join(path), error["input"]
    match error["type"]:
        case "extra_forbidden":
            return Problem(field, explain_unknown_setting(path, section))
        case "union_tag_invalid":
            choices = f"It takes {', '.join(map(repr, KINDS[field]))}."
            return Problem(f"{field}.kind", f"{unknown('kind', given['kind'], KINDS[field])} {choices}")
        case "literal_error":
            choices = error["ctx"]["expected"]
            names = re.findall(r"'(.+?)'", choices)
            return Problem(field, f"{unknown('value', given, names)} It takes {choices}.")
        case "model_attributes_type" | "union_tag_not_found" if field in KINDS:
            return Problem(field, f"should be a mapping, such as {{kind: {next(iter(KINDS[field]))}}}")
        case "missing":
            return Problem(field, "is required")
        case "string_pattern_mismatch" if field == "device":
            return Problem(field, f"{unknown('device', given, ())} It takes auto, cpu, cuda, cuda:N or mps.")
        case "string_pattern_mismatch":
            return Problem(field, "may not hold control characters")
    shown = "" if _nests(given) else f", not {given!r:.60}"
    return Problem(field, error["msg"].removeprefix("Value error, ").removeprefix("Input ") + shown)


def _follow(location: tuple[int | str, ...]) -> tuple[list[str], type[Section]]:
    """The user's path to an error, without pydantic's union tags, and the section that it ends in."""
    path: list[str] = []
    section: type[Section] = RunConfig
    parts = iter(map(str, location))
    for part in parts:
        path.append(part)
        field = section.model_fields.get(part)
        if field and field.discriminator:
            section = KINDS[part].get(next(parts, ""), section)
        elif field and (inner := sections_of(field.annotation)):
            section = inner[0]
            if part == "loss":  # a name or a section, each with a tag
                next(parts, "")
        elif field:
            return path + [index for index in parts if index.isdigit()], section
    return path, section
