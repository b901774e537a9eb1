"""A Q-network from its config: a plain `nn.Sequential` that maps stacked frames to Q-values."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from qscope.config.heads import QuantileHead, ScalarHead
from qscope.config.limits import MAX_PARAMETERS, MAX_QUANTILE_PAIRS, MAX_STATE_VALUES
from qscope.config.methods import Noisy
from qscope.config.networks import CnnNetwork, CustomNetwork, LinearNetwork, MlpNetwork, TabularNetwork
from qscope.config.run import RunConfig
from qscope.envs.base import ObservationSpec
from qscope.errors import refuse
from qscope.learning.heads import make_distribution
from qscope.learning.heads.return_range import ReturnScale
from qscope.learning.networks.activations import ACTIVATIONS
from qscope.learning.networks.custom import build_custom
from qscope.learning.networks.layers import (
    Contiguous,
    Dueling,
    DuelingAtoms,
    FlattenImage,
    Input,
    Join,
    JoinedInput,
    LayerNorm,
    SharedBias,
)
from qscope.learning.networks.noisy import NoisyLinear
from qscope.learning.networks.table import Table

_POOLS = {"max": nn.MaxPool2d, "average": nn.AvgPool2d}
_INITS: dict[str, Callable[[Tensor], Tensor]] = {
    "xavier": nn.init.xavier_uniform_,
    "he": partial(nn.init.kaiming_normal_, nonlinearity="relu"),
    "orthogonal": partial(nn.init.orthogonal_, gain=math.sqrt(2)),
    "small": partial(nn.init.normal_, std=0.01),
    "zeros": nn.init.zeros_,
}


def build_network(
    config: RunConfig, spec: ObservationSpec, actions: int, *, blank: bool = False
) -> nn.Sequential:
    """The same config always gives the same first weights. `blank` skips them, for weights to be loaded."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        layers = Blueprint(config, spec, actions).layers
        for name, layer in layers.items():
            if name != "custom" and isinstance(layer, nn.Linear | nn.Conv2d):
                assert isinstance(config.network, LinearNetwork)
                _initialize(layer, "zeros" if blank else config.network.init)
        return nn.Sequential(layers).eval()


def _initialize(layer: nn.Linear | nn.Conv2d, init: str) -> None:
    for name, parameter in layer.named_parameters():
        setattr(layer, name, nn.Parameter(torch.zeros(parameter.shape)))
    if init == "uniform":
        layer.reset_parameters()
    else:
        _INITS[init](layer.weight)
    if isinstance(layer, NoisyLinear):
        layer.reset_sigma()


def _check_combination(config: RunConfig) -> None:
    head = config.head
    if isinstance(config.exploration, Noisy) and not isinstance(config.network, LinearNetwork):
        raise refuse("exploration.kind", "noise goes on the dense layers of a linear, mlp or cnn network")
    if head.kind != "scalar" and not isinstance(config.loss, str):
        raise refuse("loss", f"a {head.kind} head has a loss of its own; yours needs head.kind: scalar")
    if isinstance(head, QuantileHead) and config.batch_size * head.quantiles**2 > MAX_QUANTILE_PAIRS:
        raise refuse("head.quantiles", f"batch_size × quantiles² may be at most {MAX_QUANTILE_PAIRS:,}")


class Blueprint:
    """A network's layers with no storage for their weights, so that any size can be checked at once."""

    def __init__(self, config: RunConfig, spec: ObservationSpec, actions: int) -> None:
        network, stack = config.network, config.observation.frame_stack
        self.layers: OrderedDict[str, nn.Module] = OrderedDict()
        self.values_per_state = stack * math.prod(spec.shape)  # the input, and then every layer's output
        if self.values_per_state > MAX_STATE_VALUES:
            cause = f"a state has {self.values_per_state:,} values, and the limit is {MAX_STATE_VALUES:,}"
            raise refuse("observation", cause)
        if isinstance(network, CnnNetwork) and not spec.is_picture:
            raise refuse(
                "network.kind", "a CNN needs pictures; set observation.kind to image or pixels, or use an MLP"
            )
        if spec.vector and not isinstance(network, CnnNetwork):
            raise refuse(
                "network.kind", "only a CNN joins an image with features; set observation.kind to state"
            )

        _check_combination(config)
        self._exploration, distribution = config.exploration, make_distribution(config)
        size = distribution.size if distribution else 1

        if isinstance(network, TabularNetwork):
            self.layers["table"] = Table(network, spec, stack, actions * size)
        else:
            as_image = spec.is_picture and isinstance(network, CnnNetwork | CustomNetwork)
            first = (
                JoinedInput(spec, config.observation)
                if spec.vector
                else Input(spec, config.observation, as_image=as_image)
            )
            self.layers["input"] = first
            if isinstance(network, CustomNetwork):
                self.layers |= {
                    "contiguous": Contiguous(),
                    "custom": build_custom(network, first.shape, actions * size),
                }
            else:
                self._add_head(network, self._add_hidden_layers(network, first.shape), actions, size)
        if isinstance(config.head, ScalarHead) and config.head.normalize:
            self.layers["scale"] = ReturnScale()
        if distribution:
            self.layers["mean"] = distribution
            self.values_per_state += actions * size
        if isinstance(config.head, QuantileHead):  # the loss holds each quantile against each of the target's
            self.values_per_state += size * size

        self.parameters = sum(p.numel() for layer in self.layers.values() for p in layer.parameters())
        if self.parameters > MAX_PARAMETERS:
            raise refuse(
                "network", f"has {self.parameters:,} parameters, and the limit is {MAX_PARAMETERS:,}"
            )

    def _dense(self, inputs: int, outputs: int, bias: bool = True) -> nn.Linear:
        if isinstance(self._exploration, Noisy):
            return NoisyLinear(inputs, outputs, bias, self._exploration.sigma)
        return nn.Linear(inputs, outputs, bias, device="meta")

    def _add_head(self, network: LinearNetwork, inputs: int, actions: int, size: int) -> None:
        """From the last hidden layer to `size` outputs for each action."""
        self.layers["head"] = self._dense(inputs, (actions + network.dueling) * size, not network.shared_bias)
        if network.dueling:
            self.layers["dueling"] = Dueling(actions) if size == 1 else DuelingAtoms(size)
        if network.shared_bias:
            self.layers["shared"] = SharedBias()

    def _add_hidden_layers(self, network: LinearNetwork, shape: tuple[int, ...]) -> int:
        """Returns the width of the last."""
        width = self._add_convolutions(network, shape) if isinstance(network, CnnNetwork) else shape[0]
        if isinstance(network, MlpNetwork):
            for number, units in enumerate(network.hidden, 1):
                self._add_hidden(f"dense{number}", self._dense(width, units), network, units)
                width = units
        return width

    def _add_convolutions(self, network: CnnNetwork, shape: tuple[int, ...]) -> int:
        channels, *sides = shape
        for number, conv in enumerate(network.conv, 1):
            layer = nn.Conv2d(channels, conv.channels, conv.kernel, conv.stride, conv.padding, device="meta")
            channels, (height, width) = conv.channels, sides
            sides = [(side + 2 * conv.padding - conv.kernel) // conv.stride + 1 for side in sides]
            self._add_hidden(f"conv{number}", layer, network, channels * math.prod(sides))
            if conv.pool != "none":
                self.layers[f"conv{number}_pool"] = _POOLS[conv.pool](conv.pool_size)
                sides = [side // conv.pool_size for side in sides]
            if min(sides) < 1:
                raise refuse(
                    "network.conv",
                    f"layer {number} gets a {height}×{width} input, which is too small for it; "
                    "raise observation.size, or use smaller kernels and strides",
                )
        self.layers["flatten"] = FlattenImage()
        if isinstance(first := self.layers["input"], JoinedInput):
            self.layers["join"] = Join(first)
            return channels * math.prod(sides) + first.vector.shape[0]
        return channels * math.prod(sides)

    def _add_hidden(self, name: str, layer: nn.Module, network: MlpNetwork, outputs: int) -> None:
        self.layers[name] = layer
        if network.layer_norm:
            self.layers[f"{name}_norm"] = LayerNorm()
        self.layers[f"{name}_activation"] = ACTIVATIONS[network.activation]()
        self.values_per_state += outputs * (1 + network.layer_norm)
