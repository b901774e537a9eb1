"""Acting through NumPy views of a dense network's weights: for one state, several times as fast as torch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.envs.base import Observation
from qscope.learning.fast.activations import ACTIVATION_OF
from qscope.learning.networks.layers import Dueling, Input, LayerNorm, SharedBias

Step = Callable[[Any], Any]


def numpy_forward(network: nn.Sequential) -> Callable[[Observation], NDArray[np.float32]] | None:
    """The views follow the weights as they learn. None for a network that is not dense throughout."""
    steps: list[Step] = []
    for layer in network:
        if type(layer) is Input and not layer.takes_differences:
            if not layer.is_identity:
                steps += [partial(np.multiply, layer.scale.numpy()[None]), _plus(layer.shift)]
        elif isinstance(layer, nn.Linear):
            steps.append(_times(layer.weight.numpy().T))
            steps += [] if layer.bias is None else [_plus(layer.bias)]
        elif isinstance(layer, LayerNorm):
            steps.append(_normalize)
        elif isinstance(layer, Dueling):
            steps.append(_times(layer.mixing.numpy()))
        elif isinstance(layer, SharedBias):
            steps.append(_plus(layer.bias))
        elif type(layer) in ACTIVATION_OF:
            steps.append(ACTIVATION_OF[type(layer)].numpy)
        else:
            return None

    def forward(states: Observation) -> NDArray[np.float32]:
        x = states.reshape(len(states), -1)
        for step in steps:
            x = step(x)
        return x

    return forward


def _normalize(x: Any) -> Any:
    x = x - x.mean(1, keepdims=True)
    return x / np.sqrt(np.square(x).mean(1, keepdims=True) + LayerNorm.eps)


def _plus(vector: Tensor) -> Step:
    return partial(np.add, vector.numpy()[None])  # as a row, one state needs no broadcasting


def _times(matrix: NDArray[np.float32]) -> Step:
    return lambda x: x.dot(matrix)
