"""A network's layers, their weights, and what they make of a state."""

import torch
from torch import Tensor, nn

from qscope.learning.inspection.drawing import sheet
from qscope.learning.inspection.tracing import MOST_UNITS, Stage, trace
from qscope.schema.inspection.moments import LayerActivity
from qscope.schema.inspection.network import Layer, Network
from qscope.schema.inspection.parts import Source


@torch.no_grad()
def describe_network(network: nn.Sequential, state: Tensor, source: Source) -> Network:
    _, stages = trace(network, state[None])
    return Network(source=source, parameters=_count(network), layers=list(map(_describe, stages)))


def _count(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _describe(stage: Stage) -> Layer:
    weight = stage.weight
    return Layer(
        **dict(stage.heading()),
        parameters=_count(stage.module),
        weight_norm=None if weight is None else float(weight.norm()),
        weights=None if weight is None else sheet(weight),
    )


@torch.no_grad()
def activations(network: nn.Sequential, state: Tensor) -> list[LayerActivity]:
    return [
        LayerActivity(
            name=stage.name,
            values=None if stage.is_image else stage.a.flatten()[:MOST_UNITS].tolist(),
            maps=sheet(stage.a[0]) if stage.is_image else None,
            active=float((stage.a != 0).float().mean()),
        )
        for stage in trace(network, state[None])[1]
    ]
