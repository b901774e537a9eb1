"""Each activation f, and its derivative in terms of its own output a = f(n)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qscope.learning.networks.activations import LEAK, LeakyReLU

aten = torch.ops.aten
_ZERO = np.zeros((), np.float32)


class Activation(NamedTuple):
    in_place: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, Tensor], Tensor]  # (∂L/∂a, a) → f′(n) ⊙ ∂L/∂a, in one of torch's kernels
    numpy: Callable[[Any], Any]


ACTIVATION_OF: dict[type[nn.Module], Activation] = {
    nn.ReLU: Activation(
        torch.relu_,
        lambda s, a: aten.threshold_backward.default(s, a, 0),  # f′ = 1 where a > 0, else 0
        partial(np.maximum, _ZERO),
    ),
    LeakyReLU: Activation(
        partial(functional.leaky_relu_, negative_slope=LEAK),
        lambda s, a: aten.leaky_relu_backward.default(s, a, LEAK, True),  # f′ = 1 where a > 0, else 0.1
        lambda n: np.maximum(n, LEAK * n),
    ),
    nn.ELU: Activation(
        functional.elu_,
        lambda s, a: aten.elu_backward.default(s, 1, 1, 1, True, a),  # f′ = 1 where a > 0, else a + 1
        lambda n: np.maximum(n, np.expm1(np.minimum(n, _ZERO))),
    ),
    nn.Tanh: Activation(torch.tanh_, aten.tanh_backward.default, np.tanh),  # f′ = 1 − a²
    nn.Sigmoid: Activation(
        torch.sigmoid_,
        aten.sigmoid_backward.default,  # f′ = a(1 − a)
        lambda n: (np.tanh(n / 2) + 1) / 2,  # the same curve, with no exponential to overflow
    ),
}
