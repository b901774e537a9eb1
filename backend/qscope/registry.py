"""Users' own parts, by name. A request can choose among these, and can never import code itself.

A part is a function, or a class whose instances are called as the function would be. A class takes the
part's settings in `__init__`, and may keep state with `state_dict` and `load_state_dict`.
"""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

PartKind = Literal["rule", "loss", "exploration", "network"]
Part = TypeVar("Part", bound=Callable[..., Any])

PARTS: dict[PartKind, dict[str, Callable[..., Any]]] = {
    "rule": {},
    "loss": {},
    "exploration": {},
    "network": {},
}


def register(kind: PartKind, name: str) -> Callable[[Part], Part]:
    if not isinstance(name, str):
        raise TypeError(f'give the {kind} a name, as in @register_{kind}("mine")')

    def add(part: Part) -> Part:
        PARTS[kind][name] = part
        return part

    return add


def register_rule(name: str) -> Callable[[Part], Part]:
    """Offer `rule(batch, online, target, **settings)`, which gives each transition's target y."""
    return register("rule", name)


def register_loss(name: str) -> Callable[[Part], Part]:
    """Offer `loss(batch, online, y, **settings)`, which gives each transition's differentiable loss."""
    return register("loss", name)


def register_exploration(name: str) -> Callable[[Part], Part]:
    """Offer `explore(states, q_values, level, rng, **settings)`, which gives each environment's action."""
    return register("exploration", name)
