"""One forward pass, with what went into and came out of each layer."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.quantile import Quantile
from qscope.learning.heads.return_range import ReturnScale
from qscope.learning.networks.activations import ACTIVATIONS
from qscope.learning.networks.layers import (
    Contiguous,
    Dueling,
    DuelingAtoms,
    FlattenImage,
    Input,
    Join,
    LayerNorm,
    SharedBias,
    layer_name,
)
from qscope.learning.networks.noisy import NoisyLinear
from qscope.learning.networks.table import Table
from qscope.protocol.rest.inspection import LayerHeading, LayerKind

_ACTIVATION_NAMES = {kind: kind.__name__.lower() for kind in (nn.SELU, nn.Mish, nn.Softplus, nn.ReLU6)} | {
    kind: name.removesuffix("_0.01") for name, kind in ACTIVATIONS.items()
}
_PLUMBING = (Contiguous, FlattenImage, nn.Flatten, nn.Identity, nn.Dropout, nn.Dropout2d)


@dataclass
class Stage:
    """A module, and the activation after it: a = f(n), n = module(x)."""

    name: str
    module: nn.Module
    x: Tensor
    n: Tensor
    a: Tensor
    activation: str | None = None

    @property
    def weight(self) -> nn.Parameter | None:
        weight = getattr(self.module, "weight", None)
        return weight if isinstance(weight, nn.Parameter) else None

    @property
    def bias(self) -> nn.Parameter | None:
        bias = getattr(self.module, "bias", None)
        return bias if isinstance(bias, nn.Parameter) else None

    @property
    def is_image(self) -> bool:
        return self.a.ndim == 4

    def heading(self) -> LayerHeading:
        kind, description = _describe(self.module)
        shape = list(self.a.shape[1:])
        return LayerHeading(
            name=self.name, kind=kind, description=description, activation=self.activation, shape=shape
        )


def _describe(module: nn.Module) -> tuple[LayerKind, str]:
    match module:
        case Input():
            return "input", "the state" if module.is_identity else "the state, scaled"
        case NoisyLinear():
            return "dense", f"{module.out_features:,} noisy units of {module.in_features:,} inputs"
        case nn.Linear():
            return "dense", f"{module.out_features:,} units of {module.in_features:,} inputs"
        case nn.Conv2d(kernel_size=(height, width)):
            return "conv", f"{module.out_channels} filters of {height}×{width}, stride {module.stride[0]}"
        case nn.MaxPool2d():
            return "pool", f"the largest in each window of {module.kernel_size}"
        case nn.AvgPool2d():
            return "pool", f"the mean of each window of {module.kernel_size}"
        case Table():
            return "table", f"a row for each of {len(module.weight):,} states"
        case LayerNorm():
            return "other", "brought to mean 0 and variance 1"
        case Join():
            return "other", "joined with the features"
        case Categorical():
            return "other", f"each action's mean return, over a softmax of {module.size} atoms"
        case Quantile():
            return "other", f"each action's mean return, over {module.size} quantiles"
        case DuelingAtoms():
            return "other", "V + A − mean(A), for each atom or quantile"
        case Dueling():
            return "other", "Q = V + A − mean(A)"
        case ReturnScale():
            return "other", f"times {float(module.scale):.3g}, a scale that follows the returns"
        case SharedBias():
            return "other", "one bias for all actions"
    return "other", type(module).__name__


def trace(network: nn.Sequential, states: Tensor) -> tuple[Tensor, list[Stage]]:
    """Q-values, and the stages in the order they ran. Under autograd, each n and a has a gradient."""
    stages: list[Stage] = []
    names = {module: layer_name(path) for path, module in network.named_modules()}

    def note(module: nn.Module, inputs: tuple[Any, ...], output: Any) -> Tensor | None:
        if not (inputs and isinstance(output, Tensor) and output.is_floating_point()):
            return None
        if torch.is_grad_enabled() and not output.requires_grad:
            output = output.detach().requires_grad_()
        activation = _ACTIVATION_NAMES.get(type(module))
        if activation and stages and not stages[-1].activation and stages[-1].a.shape == output.shape:
            stages[-1].a, stages[-1].activation = output, activation
        elif output.shape[:1] == states.shape[:1]:
            name = names[module]
            if any(stage.name == name for stage in stages):  # a user's module that is called twice
                name = f"{name}_{len(stages)}"
            stages.append(Stage(name, module, inputs[0], output, output))
        passed_on: Tensor = output.clone()  # what comes next may work in place
        return passed_on

    leaves = (
        module
        for module in names
        if isinstance(module, Input) or not (list(module.children()) or isinstance(module, _PLUMBING))
    )
    hooks = [module.register_forward_hook(note) for module in leaves]
    try:
        return network(states), stages
    finally:
        for hook in hooks:
            hook.remove()
