"""From a state to the numbers that a network's first layer is given."""

import math
from collections.abc import Iterator
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from qscope.envs.layout import Layout
from qscope.inspection.drawing import LONGEST_SIDE, MOST_UNITS, as_planes, sheet
from qscope.learning.networks.layers import Input, JoinedInput
from qscope.learning.networks.table import Table
from qscope.protocol.rest.inspection import InputValue, NetworkInput

_MOST_FEATURES = 64


@torch.no_grad()
def describe_input(network: nn.Sequential, state: Tensor, layout: Layout) -> NetworkInput:
    """The numbers come from the network's own first module, so they are the ones that it computes with."""
    first = network[0]
    steps = [f"The last {len(state)} observations are stacked, oldest first."] if len(state) > 1 else []
    if isinstance(first, Table):
        if not all(feature.categories for feature in layout.features):
            steps.append("Each continuous feature is cut into bins.")
        steps.append(f"Each combination has one of the table's {len(first.weight):,} rows.")
        row = int(first.rows_of(state[None]))
        return NetworkInput(
            sees=layout.env.sees, size=1, steps=steps, features=[], values=None, planes=None, row=row
        )
    assert isinstance(first, Input)
    given, is_picture = first(state[None]), state.ndim > 2
    return NetworkInput(
        sees=layout.env.sees,
        size=given.numel() + (first.features.numel() if isinstance(first, JoinedInput) else 0),
        steps=[*steps, *_conversions(first, layout, is_picture)],
        features=[] if is_picture else _features(first, state, given[0], layout),
        values=None if is_picture else given[0, :MOST_UNITS].tolist(),
        planes=sheet(_fitted_to_sheet(as_planes(given, state.shape))) if is_picture else None,
        row=None,
    )


def _conversions(first: Input, layout: Layout, is_picture: bool) -> Iterator[str]:
    scale = layout.spec.scale
    if any(feature.categories for feature in layout.features):
        yield "A discrete feature is one-hot: an input for each value, of which one is 1 and the rest 0."
    if first.fitted and (first.shift.any() or (first.scale != scale).any()):
        spread = "one common factor" if is_picture else "about 1 over its deviation"
        yield f"Each input has its mean in the warm-up taken away, and is scaled by {spread}."
    elif scale != 1:
        yield f"Bytes are divided by {1 / scale:g}."
    if not first.fitted:
        yield "They will be normalised once the warm-up has given their statistics."
    if first.takes_differences:
        yield (
            "Each older frame is replaced by the change from it to the next, and the newest is multiplied by "
            f"{float(first.own_weight.max()):.2g}."
        )


def _fitted_to_sheet(planes: Tensor) -> Tensor:
    return functional.avg_pool2d(planes, math.ceil(planes.shape[-1] / LONGEST_SIDE))


def _features(first: Input, state: Tensor, given: Tensor, layout: Layout) -> list[InputValue]:
    stack, width = state.shape
    observed, shifts, scales = state.flatten().tolist(), first.shift.tolist(), first.scale.tolist()
    values = []
    for frame, feature in list(product(range(stack), range(len(layout.features))))[-_MOST_FEATURES:]:
        name, columns = layout.feature_names[feature], layout.columns[feature]
        index = frame * width + columns.start
        if layout.features[feature].categories:
            category = int(state[frame, columns].argmax())
            name, index = f"{name} = {category}", index + category
        values.append(
            InputValue(
                index=index,
                name=name,
                age=stack - 1 - frame,
                observed=observed[index],
                mean=-shifts[index] / scales[index],
                scale=scales[index],
                given=float(given[index]),
            )
        )
    return values
