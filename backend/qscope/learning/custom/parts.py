"""Users' own rules, losses and ways to explore: their settings, and a check on all that they return."""

import inspect
import json
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, get_type_hints

import torch
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    create_model,
)
from torch import Tensor

from qscope.config.methods import CustomPart
from qscope.config.reading.values import read_value
from qscope.errors import InputError, Problem, naming, refuse, unknown
from qscope.metrics import check_metric_name, is_built_in
from qscope.protocol.rest.plan import RegisteredPart
from qscope.registry import PARTS, PartKind

# What qscope passes to each kind of part. The parameters after these are its settings.
ARGUMENTS: dict[PartKind, tuple[str, ...]] = {
    "rule": ("batch", "online", "target"),
    "loss": ("batch", "online", "y"),
    "exploration": ("states", "q_values", "level", "rng"),
    "network": ("input_shape", "actions"),
}
_MOST_METRICS = 100
_MOST_UNTAKEN = 100_000  # values of a metric; with no server, nobody takes them


class PartError(ValueError):
    """A user's part gave something that training cannot use."""


def find_part(kind: PartKind, name: str) -> Callable[..., Any]:
    if name not in PARTS[kind]:
        raise refuse(f"{kind}.name", f"{unknown(kind, name, PARTS[kind])} Register it with --import.")
    return PARTS[kind][name]


def settings_model(kind: PartKind, part: Callable[..., Any]) -> type[BaseModel]:
    """A part's settings, from its signature. Fields are numbered, since pydantic reserves some names."""
    takes_arguments_later = inspect.isclass(part) and kind != "network"
    parameters = list(inspect.signature(part).parameters.values())
    parameters = parameters[0 if takes_arguments_later else len(ARGUMENTS[kind]) :]
    hints: dict[str, Any] = {}
    with suppress(NameError, TypeError):  # a name that is imported only for type checkers
        hints = get_type_hints(part.__init__ if inspect.isclass(part) else part, include_extras=True)
    fields: dict[str, Any] = {}
    for number, each in enumerate(parameters):
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            default = ... if each.default is each.empty else each.default
            fields[f"setting_{number}"] = (
                _type_of(hints.get(each.name), default),
                Field(default, alias=each.name),
            )
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    config = ConfigDict(extra="allow" if takes_any else "forbid", allow_inf_nan=False)
    return create_model("Settings", __config__=config, **fields)


def list_parts() -> list[RegisteredPart]:
    def describe(kind: PartKind, name: str, part: Callable[..., Any]) -> RegisteredPart:
        summary = inspect.cleandoc(part.__doc__ or "").partition("\n\n")[0]
        with warnings.catch_warnings(action="ignore"):  # about a default that JSON cannot hold
            settings = settings_model(kind, part).model_json_schema()
        return RegisteredPart(kind=kind, name=name, description=summary, settings=settings)

    return [describe(kind, name, part) for kind, parts in PARTS.items() for name, part in parts.items()]


def _type_of(hint: Any, default: Any) -> Any:
    """With no annotation, the default tells. A type that JSON cannot describe is left unchecked."""
    if hint is None:
        by_default: dict[type, Any] = {bool: bool, int: int | float, float: float, str: str}
        return by_default.get(type(default), Any)
    try:
        TypeAdapter(hint).json_schema()
    except PydanticUserError:
        return Any
    return hint


def read_settings(kind: PartKind, config: CustomPart) -> dict[str, Any]:
    """The keyword arguments to call a part with, its defaults included. Raises InputError."""
    model = settings_model(kind, find_part(kind, config.name))
    types = {str(field.alias): field.annotation for field in model.model_fields.values()}
    given = {}
    for key, value in config.kwargs.items():
        with naming(f"{kind}.kwargs.{key}"):
            if isinstance(value, bool) and types.get(key) in (int, float, int | float):
                raise ValueError("cannot be true or false")
            given[key] = read_value(value, types.get(key, Any))
    try:
        settings = model.model_validate(given)
    except ValidationError as error:
        causes = {
            str(each["loc"][0]): unknown(f"setting of {config.name}:", each["loc"][0], types)
            if each["type"] == "extra_forbidden"
            else each["msg"].removeprefix("Input ").replace("Field", "is")
            for each in error.errors()
        }
        raise InputError(*(Problem(f"{kind}.kwargs.{key}", cause) for key, cause in causes.items())) from None
    named = {str(field.alias): getattr(settings, key) for key, field in model.model_fields.items()}
    return named | (settings.model_extra or {})


def resolve_part(kind: PartKind, config: CustomPart) -> CustomPart:
    """With its defaults written in, so that a run stays the same when the defaults in the code change."""
    kwargs = dict(config.kwargs)
    for key, value in read_settings(kind, config).items():
        with suppress(TypeError, ValueError):
            stored = json.loads(json.dumps(value, allow_nan=False))
            if key in kwargs or stored == value:  # a default such as a class or a tuple stays in the code
                kwargs[key] = stored
    return config.model_copy(update={"kwargs": kwargs})


class UserPart:
    """Calls a part. It must give one value for each row of its first argument, and may add metrics."""

    def __init__(self, kind: PartKind, config: CustomPart) -> None:
        part, settings = find_part(kind, config.name), read_settings(kind, config)
        self.kind, self.name = kind, config.name
        self._call: Any = part(**settings) if inspect.isclass(part) else partial(part, **settings)
        self._metrics: dict[str, deque[float]] = {}  # one value a call, until they are taken

    def __call__(self, *arguments: Any) -> Tensor:
        values = self._call(*arguments)
        if isinstance(values, tuple) and len(values) == 2 and isinstance(values[1], Mapping):
            values, metrics = values
            self._keep(metrics)
        if self.kind == "exploration":
            rows, unit = len(arguments[0]), "environment"
            with suppress(TypeError, ValueError, RuntimeError):
                values = torch.as_tensor(values)
        else:
            rows, unit = len(arguments[0].actions), "transition"
        if not isinstance(values, Tensor) or values.shape != (rows,):
            given = (
                f"shape {list(values.shape)}" if isinstance(values, Tensor) else f"a {type(values).__name__}"
            )
            raise self.error(
                f"returned {given}, and should return a tensor of shape [{rows}]: a value for each {unit}"
            )
        if self.kind == "loss" and torch.is_grad_enabled() and not values.requires_grad:
            raise self.error("has no gradient; compute it from online(batch.states), with no detach()")
        if self.kind == "rule":  # a target is a constant, even if it came from a network of the user's
            return values.detach().float()
        return values

    def error(self, cause: str) -> PartError:
        return PartError(f"the {self.kind} {self.name!r} {cause}")

    def _keep(self, metrics: Mapping[str, Any]) -> None:
        for name, value in metrics.items():
            if name not in self._metrics:
                self._check_new_metric(name)
                self._metrics[name] = deque(maxlen=_MOST_UNTAKEN)
            try:
                self._metrics[name].append(float(torch.as_tensor(value).detach().cpu().double().mean()))
            except (TypeError, ValueError, RuntimeError):
                raise self.error(f"reports a metric {name!r} that is not a number, array or tensor") from None

    def take_metrics(self) -> Iterator[tuple[str, list[float]]]:
        for name, values in self._metrics.items():
            if values:
                yield name, list(values)
                values.clear()

    def _check_new_metric(self, name: str) -> None:
        try:
            check_metric_name(name)
        except ValueError as error:
            raise self.error(f"reports a metric {name!r:.80}, whose name {error}") from None
        if is_built_in(name):
            raise self.error(f"reports a metric {name!r}, which is one of qscope's own; give it another name")
        if len(self._metrics) == _MOST_METRICS:
            raise self.error(f"reports more than {_MOST_METRICS} metrics")

    def state_dict(self) -> dict[str, Tensor]:
        state = dict(self._call.state_dict()) if hasattr(self._call, "state_dict") else {}
        if odd := [name for name, value in state.items() if not isinstance(value, Tensor)]:
            raise self.error(f"has {odd[0]!r} in its state_dict, which may hold only tensors")
        return state

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        if state:
            self._call.load_state_dict(state)
