"""The chain of layers that a forward pass goes through, read from the torch functions that it calls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from qscope.learning.networks.activations import ACTIVATIONS, LEAK

_PARAMETERS = {
    "linear": "input weight bias",
    "conv2d": "input weight bias stride padding",
    "embedding": "input weight",
    "batch_norm": "input running_mean running_var weight bias training momentum eps",
    "layer_norm": "input normalized_shape weight",
    "leaky_relu": "input negative_slope",
    "max_pool2d": "input kernel_size",
    "avg_pool2d": "input kernel_size",
}
_LEAKS = {LEAK: "leaky_relu", 0.01: "leaky_relu_0.01"}


class ConversionError(ValueError):
    """qscope cannot express the network, or the environment. The text completes "as …"."""


@dataclass(eq=False)
class Layer:
    """A dense layer or a convolution, with what follows it."""

    input: Tensor
    weight: Tensor
    bias: Tensor
    source: "Layer | None"
    conv: dict[str, Any] = field(default_factory=dict)  # as in a config; empty for a dense layer
    activation: str | None = None
    layer_norm: bool = False
    is_dueling: bool = False

    @property
    def depth(self) -> int:
        return self.source.depth + 1 if self.source else 0


def _side(size: int | Sequence[int]) -> int:
    return size if isinstance(size, int) else size[0]


def _plain(tensor: Tensor) -> Tensor:
    return tensor.detach().to("cpu", torch.float32)


class Tracer(TorchFunctionMode):
    """It passes over functions that it does not know, so check its result against the outputs."""

    def __init__(self) -> None:
        self.passes: list[list[Layer]] = []

    def __enter__(self) -> Any:
        self.passes.append([])
        self._sources: dict[int, tuple[Layer, Tensor]] = {}  # the tensor is kept so that its id stays its own
        return super().__enter__()  # type: ignore[no-untyped-call]

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor):
            name = getattr(func, "__name__", "").rstrip("_")
            given = dict(zip(_PARAMETERS.get(name, "").split(), args, strict=False)) | (kwargs or {})
            sources = (
                self._sources[id(each)][0] for each in (*args, *given.values()) if id(each) in self._sources
            )
            layer = max(sources, key=lambda each: each.depth, default=None)
            if name in ("linear", "conv2d", "embedding"):
                self.passes[-1].append(layer := _new_layer(name, given, layer))
            elif layer:
                _follow(layer, name, given)
            if layer:
                self._sources[id(result)] = layer, result
        return result

    def chain(self) -> list[Layer]:
        """From the input on. Streams that run side by side, as in a dueling network, become one."""
        if not self.passes[0]:
            raise ConversionError("no dense layer could be traced in its network")
        by_depth = sorted(self.passes[0], key=lambda layer: layer.depth)
        groups = [list(group) for _, group in groupby(by_depth, key=lambda layer: layer.depth)]
        groups[-1].sort(key=lambda layer: len(layer.bias))  # the state's value comes before the advantages
        chain = [_merged(group, below) for group, below in zip(groups, [[], *groups], strict=False)]
        chain[0].input = torch.cat([each[0].input for each in self.passes])
        chain[-1].is_dueling = len(groups[-1]) == 2
        return chain


def _new_layer(name: str, given: dict[str, Any], source: Layer | None) -> Layer:
    inputs, weight, bias = given["input"], _plain(given["weight"]), given.get("bias")
    if name == "embedding":  # a dense layer on one-hot inputs
        inputs, weight = functional.one_hot(inputs, len(weight)), weight.T
    inputs = _plain(inputs).reshape(-1, *inputs.shape[1 - weight.ndim :])
    layer = Layer(inputs, weight, torch.zeros(len(weight)) if bias is None else _plain(bias), source)
    if name == "conv2d":
        kernel, padding = weight.shape[-1], given.get("padding", 0)
        padding = {"same": kernel // 2, "valid": 0}[padding] if isinstance(padding, str) else _side(padding)
        stride = _side(given.get("stride", 1))
        layer.conv = {"channels": len(weight), "kernel": kernel, "stride": stride, "padding": padding}
    return layer


def _follow(layer: Layer, name: str, given: dict[str, Any]) -> None:
    if name == "leaky_relu":
        if (slope := given.get("negative_slope", 0.01)) not in _LEAKS:
            raise ConversionError(f"its leaky ReLU has a slope of {slope}, and qscope's have 0.1 or 0.01")
        layer.activation = _LEAKS[slope]
    elif name in ACTIVATIONS:
        layer.activation = name
    elif name in ("max_pool2d", "avg_pool2d") and layer.conv:
        layer.conv |= {
            "pool": "max" if "max" in name else "average",
            "pool_size": _side(given["kernel_size"]),
        }
    elif name == "layer_norm":
        if given.get("weight") is not None:
            raise ConversionError("its LayerNorm learns a gain, and qscope's has none")
        layer.layer_norm = True
    elif name == "batch_norm" and given.get("running_var") is not None:
        # In eval mode it only scales and shifts.
        gain = (_plain(given["running_var"]) + given["eps"]).rsqrt()
        gain = gain if given.get("weight") is None else gain * _plain(given["weight"])
        shift = 0 if given.get("bias") is None else _plain(given["bias"])
        layer.weight = layer.weight * gain.view(-1, *[1] * (layer.weight.ndim - 1))
        layer.bias = (layer.bias - _plain(given["running_mean"])) * gain + shift


def _merged(group: list[Layer], below: list[Layer]) -> Layer:
    """One layer with all the group's units, each connected only to the layer below that feeds it."""
    if len(group) == 1 and len(below) <= 1:
        return group[0]
    if len(group) != 2 or any(layer.conv for layer in group):
        raise ConversionError("its network branches in another way than a dueling head does")
    weights = [layer.weight for layer in group]
    if len(below) > 1:
        weights = [
            torch.cat(
                [
                    layer.weight if layer.source is each else torch.zeros(len(layer.bias), len(each.bias))
                    for each in below
                ],
                1,
            )
            for layer in group
        ]
    first, biases = group[0], [layer.bias for layer in group]
    return Layer(
        first.input, torch.cat(weights), torch.cat(biases), None, {}, first.activation, first.layer_norm
    )
