"""Acting through NumPy views of a dense network's weights: for one state, several times as fast as torch."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.envs.base import Observation
from qscope.learning.fast.activations import ACTIVATION_OF
from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.quantile import Quantile
from qscope.learning.heads.return_range import ReturnScale
from qscope.learning.networks.layers import Dueling, DuelingAtoms, Input, LayerNorm, SharedBias
from qscope.learning.networks.noisy import NoisyLinear

Step = Callable[[Any], Any]


def numpy_forward(network: nn.Sequential) -> Callable[[Observation], NDArray[np.float32]] | None:
    """The views follow the weights as they learn. None for a network that is not dense throughout."""
    steps: list[Step] = []
    for layer in network:
        if type(layer) is Input and not layer.takes_differences:
            if not layer.is_identity:
                steps += [partial(np.multiply, layer.scale.numpy()[None]), _plus(layer.shift)]
        elif isinstance(layer, NoisyLinear):
            steps.append(_noisy(layer))
        elif isinstance(layer, nn.Linear):
            steps += _dense(layer.weight, layer.bias)
        elif isinstance(layer, LayerNorm):
            steps.append(_normalize)
        elif isinstance(layer, DuelingAtoms):
            steps.append(layer.forward)  # it uses only what arrays and tensors have in common
        elif isinstance(layer, Categorical):
            steps.append(partial(_softmax_mean, layer.atoms.numpy()))
        elif isinstance(layer, Quantile):
            steps.append(partial(_weighted_mean, np.full(layer.size, 1 / layer.size, np.float32)))
        elif isinstance(layer, Dueling):
            steps.append(_times(layer.mixing.numpy()))
        elif isinstance(layer, ReturnScale):
            steps.append(partial(np.multiply, layer.scale.numpy()))
        elif isinstance(layer, SharedBias):
            steps.append(_plus(layer.bias))
        elif type(layer) in ACTIVATION_OF:
            steps.append(ACTIVATION_OF[type(layer)].numpy)
        else:
            return None

    return lambda states: _through(steps, states.reshape(len(states), -1))


def _through(steps: list[Step], x: Any) -> Any:
    for step in steps:
        x = step(x)
    return x


def _dense(weight: Tensor, bias: Tensor | None) -> list[Step]:
    return [_times(weight.numpy().T)] + ([] if bias is None else [_plus(bias)])


def _noisy(layer: NoisyLinear) -> Step:
    mean, sigma = _dense(layer.weight, layer.bias), _dense(layer.weight_sigma, layer.bias_sigma)

    def forward(x: Any) -> Any:
        if not layer.noise:
            return _through(mean, x)
        over_inputs, over_outputs = layer.noise
        return _through(mean, x) + _through(sigma, x * over_inputs.numpy()) * over_outputs.numpy()

    return forward


def _weighted_mean(weights: NDArray[np.float32], x: Any) -> Any:
    return x.reshape(len(x), -1, len(weights)).dot(weights)


def _softmax_mean(atoms: NDArray[np.float32], x: Any) -> Any:
    x = x.reshape(len(x), -1, len(atoms))
    x = np.exp(x - x.max(2, keepdims=True))
    return x.dot(atoms) / x.sum(2)


def _normalize(x: Any) -> Any:
    averaging = _averaging(x.shape[1])  # a product costs a fraction of what `mean` does
    x = x - x.dot(averaging)
    return x / np.sqrt(np.square(x).dot(averaging) + LayerNorm.eps)


@cache
def _averaging(width: int) -> NDArray[np.float32]:
    return np.full((width, 1), 1 / width, np.float32)


def _plus(vector: Tensor) -> Step:
    return partial(np.add, vector.numpy()[None])  # as a row, one state needs no broadcasting


def _times(matrix: NDArray[np.float32]) -> Step:
    return lambda x: x.dot(matrix)
