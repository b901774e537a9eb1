"""The extras that can be shown beside a frame."""

from collections.abc import Sequence, Set

import torch
from torch import Tensor, nn

from qscope.envs.base import Observation
from qscope.envs.layout import Layout
from qscope.inspection.drawing import MOST_UNITS, has_positions, sheet, view_state
from qscope.inspection.inputs import describe_input
from qscope.inspection.saliency import saliency
from qscope.inspection.tracing import trace
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.overlays import Extra, Extras, LayerActivity


def compute_extras(
    state: Observation,
    approximator: Approximator,
    layout: Layout,
    wanted: Set[Extra],
    illegal: Sequence[int] = (),
) -> Extras:
    extras, tensor = Extras(), torch.tensor(state, device=approximator.device)
    if "saliency" in wanted:
        extras.saliency = saliency(approximator.network, tensor, layout, illegal)
    if "sees" in wanted:
        extras.sees = view_state(state, layout)
        extras.input = describe_input(approximator.network, tensor, layout)
    if "activations" in wanted:
        extras.activations = activations(approximator.network, tensor)
    if "position" in wanted and has_positions(layout):
        extras.position = layout.positions(state[-1:])[0].tolist()
    return extras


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
