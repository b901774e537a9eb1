"""Networks of the user's own."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import nn

from qscope.schema.networks import CustomNetwork
from qscope.schema.problems import refuse, unknown

Factory = TypeVar("Factory", bound=Callable[..., nn.Module])
_registered: dict[str, Callable[..., nn.Module]] = {}


def register_network(name: str) -> Callable[[Factory], Factory]:
    """Offer a module as `network: {kind: custom, name: ...}`.

    It is built as `factory(input_shape, actions, **kwargs)`, and maps floats of shape
    [batch, *input_shape] to Q-values of shape [batch, actions].
    """

    def register(factory: Factory) -> Factory:
        _registered[name] = factory
        return factory

    return register


def build_custom(config: CustomNetwork, input_shape: tuple[int, ...], actions: int) -> nn.Module:
    if config.name not in _registered:
        raise refuse(
            "network.name", f"{unknown('network', config.name, _registered)} Register it with --import."
        )
    try:
        module = _registered[config.name](input_shape, actions, **config.kwargs).float().eval()
        with torch.no_grad():
            shape = list(module(torch.zeros(2, *input_shape)).shape)
    except Exception as error:
        raise refuse("network", f"{config.name} raised {type(error).__name__}: {error}"[:500]) from error
    if shape != [2, actions]:
        raise refuse(
            "network", f"{config.name} gives shape {shape} for 2 states, and should give {[2, actions]}"
        )
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise refuse("network", f"{config.name} has no parameters to train")
    return module
