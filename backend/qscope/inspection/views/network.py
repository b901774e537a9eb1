"""A network's layers and their weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from qscope.inspection.drawing import sheet
from qscope.inspection.view import PolicyView
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import LayerHeading, Number, Sheet, Source

if TYPE_CHECKING:
    from qscope.inspection.policy_analysis import PolicyAnalysis
    from qscope.inspection.tracing import Stage


class Layer(LayerHeading):
    parameters: int
    weight_norm: Number
    weights: Sheet | None
    """A convolution's filters, a row for each and a column for each input channel; or a corner of W."""


class Network(ResponseModel):
    source: Source
    parameters: int
    layers: list[Layer]
    """From the input to the Q-values."""


@dataclass(frozen=True)
class GetNetwork(PolicyView[Network]):
    """The layers, from the input to the Q-values."""

    path = "/network"

    def compute(self, policy: PolicyAnalysis) -> Network:
        policy.runner.reset(0)
        return Network(
            source=policy.source,
            parameters=sum(parameter.numel() for parameter in policy.approximator.network.parameters()),
            layers=list(map(_describe, policy.stages(policy.runner.state))),
        )


def _describe(stage: Stage) -> Layer:
    weight = None if stage.weight is None else stage.weight.detach()
    return Layer(
        **dict(stage.heading()),
        parameters=sum(parameter.numel() for parameter in stage.module.parameters()),
        weight_norm=None if weight is None else float(weight.norm()),
        weights=None if weight is None else sheet(weight),
    )
