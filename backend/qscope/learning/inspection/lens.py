"""The extras that can be shown beside a frame."""

from collections.abc import Set

import torch

from qscope.envs.layout import Layout
from qscope.envs.world import Frame
from qscope.learning.inspection.drawing import has_positions, view_state
from qscope.learning.inspection.inputs import describe_input
from qscope.learning.inspection.network import activations
from qscope.learning.inspection.saliency import saliency
from qscope.learning.networks.approximator import Approximator
from qscope.schema.inspection.moments import Extra, Extras


def look_at(state: Frame, approximator: Approximator, layout: Layout, wanted: Set[Extra]) -> Extras:
    extras, tensor = Extras(), torch.tensor(state, device=approximator.device)
    if "saliency" in wanted:
        extras.saliency = saliency(approximator.network, tensor, layout)
    if "sees" in wanted:
        extras.sees = view_state(state, layout)
        extras.input = describe_input(approximator.network, tensor, layout)
    if "activations" in wanted:
        extras.activations = activations(approximator.network, tensor)
    if "position" in wanted and has_positions(layout):
        extras.position = layout.positions(state[-1:])[0].tolist()
    return extras
