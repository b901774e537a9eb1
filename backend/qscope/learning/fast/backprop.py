"""Backpropagation by sensitivities, written out. On a small network it is faster than autograd.

Each pass mirrors one layer of the `nn.Sequential`. `backward` gets the layer's input x, its output y and
the sensitivity s = ∂L/∂y; it fills in the layer's gradients, and returns ∂L/∂x for the layer below.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qscope.learning.fast.activations import ACTIVATION_OF, aten
from qscope.learning.heads.return_range import ReturnScale
from qscope.learning.networks.layers import (
    Dueling,
    DuelingAtoms,
    FlattenImage,
    Input,
    Join,
    JoinedInput,
    LayerNorm,
    SharedBias,
)
from qscope.learning.networks.noisy import NoisyLinear
from qscope.learning.networks.table import Table

Cast = Callable[[Tensor], Tensor]  # a parameter, in the number format that its layer computes in


_PRODUCTS_WORTH_NUMPY = 400_000


def _numpy_takes(a: Tensor) -> bool:
    """On AMD processors NumPy's BLAS is two or three times as fast as torch's, and it shares the memory."""
    return a.is_cpu and a.dtype is torch.float32


def matmul(a: Tensor, b: Tensor, plus: Tensor | None = None) -> Tensor:
    if a.numel() * b.shape[1] > _PRODUCTS_WORTH_NUMPY and _numpy_takes(a):
        left, right = a.numpy(), b.numpy()
        if right.size > 8 * left.size and right.flags.f_contiguous:
            # BLAS would copy the large matrix to transpose it. Transpose the small ones instead.
            product = torch.from_numpy((right.T @ left.T.copy()).T.copy())
        else:
            product = torch.from_numpy(left @ right)
        return product if plus is None else product.add_(plus)
    return torch.mm(a, b) if plus is None else torch.addmm(plus, a, b)


def sum_outer_products(a: Tensor, b: Tensor, out: Tensor) -> None:
    """aᵀ·b, into float32."""
    if out.stride(1) != 1:  # it lies transposed, and is best written in the order of memory
        a, b, out = b, a, out.T
    if _numpy_takes(a):
        np.matmul(a.numpy().T, b.numpy(), out=out.numpy())
    else:
        out.copy_(torch.mm(a.T, b))


def _gradient_of(parameter: Tensor) -> Tensor:
    assert parameter.grad is not None
    return parameter.grad


class Pass:
    """A layer with no parameters can go forward as it is."""

    is_lowest = False  # no layer below it learns, so ∂L/∂x is not needed

    def __init__(self, layer: Any, cast: Cast) -> None:
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.layer.forward(x)
        return y

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        raise NotImplementedError


class InputPass(Pass):
    """Nothing in or below it learns, so it only goes forward."""


class DensePass(Pass):
    """n = W·x + b.  ∂L/∂W = s·xᵀ,  ∂L/∂b = s,  ∂L/∂x = Wᵀ·s, each summed over the batch's rows."""

    def __init__(self, layer: nn.Linear, cast: Cast, names: tuple[str, str] = ("weight", "bias")) -> None:
        weight, bias = (getattr(layer, name) for name in names)
        self.weight, self.weight_gradient = cast(weight), _gradient_of(weight)
        self.transposed = self.weight.T
        self.bias = None if bias is None else cast(bias)
        self.bias_gradient = None if bias is None else _gradient_of(bias)

    def forward(self, x: Tensor) -> Tensor:
        return matmul(x, self.transposed, plus=self.bias)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        sum_outer_products(s, x, out=self.weight_gradient)
        if self.bias is not None:
            torch.sum(s, 0, dtype=torch.float32, out=self.bias_gradient)
        return s if self.is_lowest else matmul(s, self.weight)


class NoisyPass(Pass):
    """Two dense layers side by side: n = W·x + b + εₒ ⊙ (σ_W·(εᵢ ⊙ x) + σ_b)."""

    def __init__(self, layer: NoisyLinear, cast: Cast) -> None:
        self.noise = layer.noise
        self.mean, self.sigma = DensePass(layer, cast), DensePass(layer, cast, ("weight_sigma", "bias_sigma"))

    def forward(self, x: Tensor) -> Tensor:
        n = self.mean.forward(x)
        if not self.noise:
            return n
        over_inputs, over_outputs = (vector.to(x.dtype) for vector in self.noise)
        return n.addcmul_(self.sigma.forward(x * over_inputs), over_outputs)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        over_inputs, over_outputs = (vector.to(x.dtype) for vector in self.noise)
        self.mean.is_lowest = self.sigma.is_lowest = self.is_lowest
        below, noisy = self.mean.backward(x, y, s), self.sigma.backward(x * over_inputs, y, s * over_outputs)
        return s if self.is_lowest else below.addcmul_(noisy, over_inputs)


class ActivationPass(Pass):
    """a = f(n).  ∂L/∂n = f′(n) ⊙ ∂L/∂a."""

    def __init__(self, layer: nn.Module, cast: Cast) -> None:
        self.activation = ACTIVATION_OF[type(layer)]

    def forward(self, x: Tensor) -> Tensor:
        return self.activation.in_place(x)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        return self.activation.backward(s, y)


class LayerNormPass(Pass):
    """y = (x − μ)/σ.  ∂L/∂x = (s − mean(s) − y·mean(s ⊙ y))/σ."""

    def forward(self, x: Tensor) -> Tensor:
        x = _channels_last(x)
        y, *self._statistics = torch.native_layer_norm(x, x.shape[1:], None, None, self.layer.eps)
        return _channels_first(y)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        x, s = _channels_last(x), _channels_last(s)
        wanted = (True, False, False)
        below = aten.native_layer_norm_backward.default(
            s, x, x.shape[1:], *self._statistics, None, None, wanted
        )
        return _channels_first(below[0])


def _channels_last(x: Tensor) -> Tensor:
    return x if x.ndim == 2 else x.movedim(1, -1)


def _channels_first(x: Tensor) -> Tensor:
    return x if x.ndim == 2 else x.movedim(-1, 1)


class ConvPass(Pass):
    """∂L/∂W correlates the input with s; ∂L/∂x spreads s back through the filters."""

    def __init__(self, layer: nn.Conv2d, cast: Cast) -> None:
        assert layer.bias is not None
        self.weight, self.bias = cast(layer.weight), cast(layer.bias)
        self.gradients = _gradient_of(layer.weight), _gradient_of(layer.bias)
        self.stride, self.padding = layer.stride, layer.padding

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv2d(x, self.weight, self.bias, self.stride, self.padding)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        # Kernels are much faster with more channels and no stride, so a stride's columns pose as channels.
        down, across = self.stride
        fold = 1 if x.shape[3] % across or self.weight.shape[3] % across or any(self.padding) else across
        shapes = self.bias.shape, (down, across // fold), self.padding, (1, 1), False, (0, 0), 1
        wanted = (not self.is_lowest, True, True)
        operands = s, _refold(x, x.shape[1] * fold), _refold(self.weight, x.shape[1] * fold)
        if x.shape[3] < across:  # here oneDNN's bfloat16 kernel leaves parts of ∂L/∂W unwritten
            operands = operands[0].float(), operands[1].float(), operands[2].float()
        below, weight_gradient, bias_gradient = aten.convolution_backward.default(*operands, *shapes, wanted)
        self.gradients[0].copy_(_refold(weight_gradient, x.shape[1]))
        self.gradients[1].copy_(bias_gradient)
        return s if self.is_lowest else _refold(below, x.shape[1]).to(x.dtype)


def _refold(images: Tensor, channels: int) -> Tensor:
    """The same rows of numbers, cut into pixels of this many channels. With channels last, nothing moves."""
    return images.permute(0, 2, 3, 1).reshape(len(images), images.shape[2], -1, channels).permute(0, 3, 1, 2)


class MaxPoolPass(Pass):
    """Only the winner of each window is sensitive."""

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        size = self.layer.kernel_size
        _, winners = functional.max_pool2d(x, size, return_indices=True)
        below: Tensor = aten.max_pool2d_with_indices_backward(s, x, [size], [size], [0], [1], False, winners)
        return below


class AveragePoolPass(Pass):
    """Each input of a window gets an equal share."""

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        size = self.layer.kernel_size
        below: Tensor = aten.avg_pool2d_backward(s, x, [size], [size], [0], False, True, None)
        return below


class FlattenPass(Pass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        return s.view(batch, height, width, channels).permute(0, 3, 1, 2)


class JoinPass(Pass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        return s[:, : x.shape[1]].contiguous()


class DuelingPass(Pass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        return torch.mm(s, self.layer.mixing.T)


class DuelingAtomsPass(Pass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        s = s.view(len(s), -1, self.layer.size)
        of_value = s.sum(1, keepdim=True)
        return torch.cat([of_value, s - of_value / s.shape[1]], 1).flatten(1)


class SharedBiasPass(Pass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        self.layer.bias.grad.copy_(s.sum())
        return s


class ReturnScalePass(Pass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        return self.forward(s)


class TablePass(Pass):
    """Only the rows that were looked up have a gradient."""

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        self.layer.weight.grad.zero_().index_add_(0, self.layer.rows_of(x), s)
        return s


class FormatPass(Pass):
    """Changes the number format, below and above layers that compute in bfloat16."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype

    def forward(self, x: Tensor) -> Tensor:
        return x.to(self.dtype)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        return s.to(x.dtype)


PASSES: dict[type[nn.Module], type[Pass]] = {
    Input: InputPass,
    JoinedInput: InputPass,
    Join: JoinPass,
    nn.Linear: DensePass,
    NoisyLinear: NoisyPass,
    nn.Conv2d: ConvPass,
    LayerNorm: LayerNormPass,
    nn.MaxPool2d: MaxPoolPass,
    nn.AvgPool2d: AveragePoolPass,
    FlattenImage: FlattenPass,
    Dueling: DuelingPass,
    DuelingAtoms: DuelingAtomsPass,
    SharedBias: SharedBiasPass,
    ReturnScale: ReturnScalePass,
    Table: TablePass,
} | dict.fromkeys(ACTIVATION_OF, ActivationPass)
