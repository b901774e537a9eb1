"""Each activation f, and its derivative in terms of its own output a = f(n)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from qscope.learning.fast.arrays import Array
from qscope.learning.networks.activations import LEAK, LeakyReLU

aten = torch.ops.aten
_ZERO, _ONE, _LEAK = (np.array(value, np.float32) for value in (0, 1, LEAK))


class Activation(NamedTuple):
    forward: Callable[[Array], Array]  # it may write over n
    backward: Callable[[Array, Array], Array]  # (s, a) → f′(n) ⊙ s


# For NumPy, and then for torch, which has a kernel for each.
ACTIVATION_OF: dict[type[nn.Module], tuple[Activation, Activation]] = {
    nn.ReLU: (
        # Against a whole array of zeros, NumPy takes a faster kernel.
        Activation(lambda n: np.maximum(n, np.zeros(n.shape, n.dtype), out=n), lambda s, a: s * (a > _ZERO)),
        Activation(torch.relu_, lambda s, a: aten.threshold_backward.default(s, a, 0)),
    ),
    LeakyReLU: (
        Activation(lambda n: np.maximum(n, _LEAK * n), lambda s, a: s * np.maximum(a > _ZERO, _LEAK)),
        Activation(
            partial(functional.leaky_relu_, negative_slope=LEAK),
            lambda s, a: aten.leaky_relu_backward.default(s, a, LEAK, True),
        ),
    ),
    nn.ELU: (
        Activation(
            lambda n: np.maximum(n, np.exp(np.minimum(n, _ZERO)) - _ONE),
            lambda s, a: s * np.minimum(a + _ONE, _ONE),
        ),
        Activation(functional.elu_, lambda s, a: aten.elu_backward.default(s, 1, 1, 1, True, a)),
    ),
    nn.Tanh: (
        Activation(np.tanh, lambda s, a: s * (_ONE - a * a)),
        Activation(torch.tanh_, aten.tanh_backward.default),
    ),
    nn.Sigmoid: (
        # By way of tanh, there is no exponential to overflow.
        Activation(lambda n: (np.tanh(n / 2) + _ONE) / 2, lambda s, a: s * a * (_ONE - a)),
        Activation(torch.sigmoid_, aten.sigmoid_backward.default),
    ),
}
