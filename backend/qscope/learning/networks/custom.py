"""Networks of the user's own."""

from collections.abc import Callable

import torch
from torch import nn

from qscope.config.networks import CustomNetwork
from qscope.errors import refuse
from qscope.learning.custom.parts import find_part
from qscope.registry import Part, register


def register_network(name: str) -> Callable[[Part], Part]:
    """Offer a module as `network: {kind: custom, name: ...}`.

    It is built as `factory(input_shape, actions, **kwargs)`, and maps floats of shape
    [batch, *input_shape] to Q-values of shape [batch, actions]. With a distributional head, `actions`
    is the number of outputs that the head needs.
    """
    return register("network", name)


def build_custom(config: CustomNetwork, input_shape: tuple[int, ...], actions: int) -> nn.Module:
    factory = find_part("network", config.name)
    try:
        module: nn.Module = factory(input_shape, actions, **config.kwargs).float().eval()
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
