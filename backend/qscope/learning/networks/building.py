"""A Q-network from its config: a plain `nn.Sequential` that maps stacked frames to Q-values."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from qscope.envs.world import FrameSpec
from qscope.learning.networks.activations import ACTIVATIONS
from qscope.learning.networks.custom import build_custom
from qscope.learning.networks.layers import Dueling, FlattenImage, Input, SharedBias
from qscope.learning.networks.table import Table
from qscope.schema.config import RunConfig
from qscope.schema.limits import MAX_PARAMETERS
from qscope.schema.networks import CnnNetwork, CustomNetwork, LinearNetwork, MlpNetwork, TabularNetwork
from qscope.schema.problems import refuse

Layers = OrderedDict[str, nn.Module]

_INITS: dict[str, Callable[[Tensor], Tensor]] = {
    "xavier": nn.init.xavier_uniform_,
    "he": partial(nn.init.kaiming_normal_, nonlinearity="relu"),
    "orthogonal": partial(nn.init.orthogonal_, gain=math.sqrt(2)),
    "small": partial(nn.init.normal_, std=0.01),
    "zeros": nn.init.zeros_,
}


def build_network(config: RunConfig, spec: FrameSpec, actions: int) -> nn.Sequential:
    """The same config always gives the same first weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        return nn.Sequential(_layers(config, spec, actions)).eval()


def _layers(config: RunConfig, spec: FrameSpec, actions: int) -> Layers:
    network, observation = config.network, config.observation
    if isinstance(network, TabularNetwork):
        return Layers(table=Table(network, spec, observation.frame_stack, actions))
    if isinstance(network, CnnNetwork) and not spec.is_picture:
        raise refuse("network.kind", "a CNN needs pictures; set observation.kind to pixels, or use an MLP")
    as_image = spec.is_picture and isinstance(network, CnnNetwork | CustomNetwork)
    first = Input(spec, observation.frame_stack, as_image=as_image, normalize=observation.normalize)
    if isinstance(network, CustomNetwork):
        return Layers(input=first, custom=build_custom(network, first.shape, actions))

    layers = Layers(input=first)
    # Laid out with no storage first, so that an absurd size is refused before it is allocated.
    with torch.device("meta"):
        width = (
            _add_convolutions(layers, network, first.shape)
            if isinstance(network, CnnNetwork)
            else first.shape[0]
        )
        if isinstance(network, MlpNetwork):
            for number, units in enumerate(network.hidden, 1):
                layers[f"dense{number}"] = nn.Linear(width, units)
                layers[f"dense{number}_activation"] = ACTIVATIONS[network.activation].module()
                width = units
        layers["head"] = nn.Linear(width, actions + network.dueling, bias=not network.shared_bias)
    _initialize([layer for layer in layers.values() if isinstance(layer, nn.Linear | nn.Conv2d)], network)
    if network.dueling:
        layers["dueling"] = Dueling(actions)
    if network.shared_bias:
        layers["shared"] = SharedBias()
    return layers


def _add_convolutions(layers: Layers, network: CnnNetwork, shape: tuple[int, ...]) -> int:
    channels, side, _ = shape
    for number, conv in enumerate(network.conv, 1):
        layers[f"conv{number}"] = nn.Conv2d(channels, conv.channels, conv.kernel, conv.stride, conv.padding)
        layers[f"conv{number}_activation"] = ACTIVATIONS[network.activation].module()
        channels, before, side = (
            conv.channels,
            side,
            (side + 2 * conv.padding - conv.kernel) // conv.stride + 1,
        )
        if conv.pool != "none":
            layers[f"conv{number}_pool"] = (nn.MaxPool2d if conv.pool == "max" else nn.AvgPool2d)(
                conv.pool_size
            )
            side //= conv.pool_size
        if side < 1:
            raise refuse(
                "network.conv",
                f"layer {number} gets a {before}×{before} input, which is too small for it; "
                "raise observation.size, or use smaller kernels and strides",
            )
    layers["flatten"] = FlattenImage()
    return channels * side * side


def _initialize(layers: list[nn.Linear | nn.Conv2d], network: LinearNetwork) -> None:
    count = sum(parameter.numel() for layer in layers for parameter in layer.parameters())
    if count > MAX_PARAMETERS:
        raise refuse("network", f"has {count:,} parameters, and the limit is {MAX_PARAMETERS:,}")
    for layer in layers:
        for name, parameter in layer.named_parameters():
            setattr(layer, name, nn.Parameter(torch.zeros(parameter.shape)))
        if network.init == "uniform":
            layer.reset_parameters()
        else:
            _INITS[network.init](layer.weight)
