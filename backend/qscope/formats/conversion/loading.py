"""Weights that are laid out as torch's own layers have them, put into a qscope network."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from qscope.learning.networks.layers import JoinedInput

Weights = tuple[Tensor, Tensor]  # a layer's weight and its bias


class NotFiniteError(ValueError):
    pass


def weighted_layers(network: nn.Sequential) -> list[nn.Linear | nn.Conv2d]:
    return [layer for layer in network if isinstance(layer, nn.Linear | nn.Conv2d)]


def load_layers(network: nn.Sequential, layers: Mapping[str, Weights], quantiles: int | None = None) -> None:
    """`layers` go from the input on. Raises ValueError, which names one that does not fit."""
    targets = weighted_layers(network)
    joined = network[0].vector.shape[0] if isinstance(network[0], JoinedInput) else 0
    for below, target, (name, (weight, bias)) in zip(
        [None, *targets[:-1]], targets, layers.items(), strict=True
    ):
        if (weight.shape, bias.shape) != (target.weight.shape, target.weight.shape[:1]):
            raise ValueError(
                f"{name} has shape {list(weight.shape)}, and should have {list(target.weight.shape)}"
            )
        if not (weight.isfinite().all() and bias.isfinite().all()):
            raise NotFiniteError(f"{name} holds numbers that are not finite")
        if isinstance(below, nn.Conv2d) and isinstance(target, nn.Linear):
            # torch flattens the maps with channels first, and qscope with them last.
            maps = weight.shape[1] - joined
            moved = weight[:, :maps].reshape(len(weight), below.out_channels, -1).transpose(1, 2)
            weight = torch.cat([moved.flatten(1), weight[:, maps:]], 1)
        if target is targets[-1] and quantiles:  # sb3-contrib lists by quantile, and qscope by action
            by_action = torch.arange(len(bias)).view(quantiles, -1).T.flatten()
            weight, bias = weight[by_action], bias[by_action]
        target.load_state_dict({"weight": weight, "bias": bias})
