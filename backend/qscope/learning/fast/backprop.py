"""Backpropagation by sensitivities, written out. On a small network it is faster than autograd.

Each pass mirrors one layer of the `nn.Sequential`. `backward` gets the layer's input x, its output y and
the sensitivity s = ∂L/∂y; it fills in the layer's gradients, and returns ∂L/∂x for the layer below.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qscope.learning.fast.activations import ACTIVATION_OF, aten
from qscope.learning.fast.arrays import Array, matmul, row_means, sum_outer_products, sum_rows
from qscope.learning.heads.return_range import ReturnScale
from qscope.learning.networks.approximator import view_like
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

_CACHED_VALUES = 60_000  # a few copies of this many floats fit in a core's own cache


class Storage(NamedTuple):
    """The flat vectors that a pass reads its parameters from and writes their gradients to."""

    parameters: Tensor  # in the number format that the layer computes in
    gradient: Tensor
    in_numpy: bool

    def array(self, tensor: Tensor) -> Array:
        """The same memory, in the library that the passes use."""
        return tensor.numpy() if self.in_numpy else tensor

    def views(self, parameter: Tensor) -> tuple[Array, Array]:
        return self.array(view_like(parameter, self.parameters)), self.array(
            view_like(parameter, self.gradient)
        )


class Pass:
    """A layer with no parameters can go forward as it is."""

    is_lowest = False  # no layer below it learns, so ∂L/∂x is not needed
    takes_numpy = True

    def __init__(self, layer: Any, storage: Storage) -> None:
        self.layer, self.storage = layer, storage

    def forward(self, x: Array) -> Array:
        return self.layer.forward(x)

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        raise NotImplementedError


class TorchPass(Pass):
    takes_numpy = False


class InputPass(TorchPass):
    """Nothing in or below it learns, so it only goes forward."""

    def forward(self, x: Tensor) -> Tensor:
        """Its arithmetic is trivial, and waits for memory unless it has a few rows at a time."""
        dtype, rows = self.storage.parameters.dtype, 1 + _CACHED_VALUES // x.shape[1:].numel()
        if len(x) <= rows or not x.is_cpu or isinstance(self.layer, JoinedInput):  # that keeps its features
            return self.layer.forward(x).to(dtype)  # type: ignore[no-any-return]
        layout = torch.channels_last if len(self.layer.shape) == 3 else torch.contiguous_format
        whole = torch.empty(len(x), *self.layer.shape, dtype=dtype, memory_format=layout)
        for part, states in zip(torch.split(whole, rows), torch.split(x, rows), strict=True):
            part.copy_(self.layer.forward(states))
        return whole


class FeaturesPass(InputPass):
    """The same in NumPy, for an input that only shifts and scales."""

    def __init__(self, layer: Input, storage: Storage) -> None:
        self.is_identity = layer.is_identity
        self.scale, self.shift = layer.scale.numpy()[None], layer.shift.numpy()[None]

    def forward(self, x: Array) -> Array:
        x = x.reshape(len(x), -1)
        return x.astype(np.float32, copy=False) if self.is_identity else x * self.scale + self.shift


class DensePass(Pass):
    """n = W·x + b.  ∂L/∂W = s·xᵀ,  ∂L/∂b = s,  ∂L/∂x = Wᵀ·s, each summed over the batch's rows."""

    def __init__(self, layer: nn.Linear, storage: Storage, suffix: str = "") -> None:
        weight, bias = getattr(layer, f"weight{suffix}"), getattr(layer, f"bias{suffix}")
        self.weight, self.weight_gradient = storage.views(weight)
        self.transposed, self.lies_transposed = self.weight.T, weight.stride(1) != 1
        self.bias = None
        if bias is not None:
            values, self.bias_gradient = storage.views(bias)
            self.bias = values[None]  # as a row, one state needs no broadcasting

    def forward(self, x: Array) -> Array:
        n = matmul(x, self.transposed)
        if self.bias is not None:
            n += self.bias
        return n

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        if self.lies_transposed:  # it is best written in the order of memory
            sum_outer_products(x, s, self.weight_gradient.T)
        else:
            sum_outer_products(s, x, self.weight_gradient)
        if self.bias is not None:
            sum_rows(s, self.bias_gradient)
        return s if self.is_lowest else matmul(s, self.weight)


class NoisyPass(Pass):
    """Two dense layers side by side: n = W·x + b + εₒ ⊙ (σ_W·(εᵢ ⊙ x) + σ_b)."""

    def __init__(self, layer: NoisyLinear, storage: Storage) -> None:
        super().__init__(layer, storage)
        self.mean, self.sigma = DensePass(layer, storage), DensePass(layer, storage, "_sigma")

    def _noise(self) -> list[Array]:
        return [self.storage.array(vector.to(self.storage.parameters.dtype)) for vector in self.layer.noise]

    def forward(self, x: Array) -> Array:
        n = self.mean.forward(x)
        if not self.layer.noise:
            return n
        over_inputs, over_outputs = self._noise()
        return n + self.sigma.forward(x * over_inputs) * over_outputs

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        over_inputs, over_outputs = self._noise()
        self.mean.is_lowest = self.sigma.is_lowest = self.is_lowest
        below, noisy = self.mean.backward(x, y, s), self.sigma.backward(x * over_inputs, y, s * over_outputs)
        return s if self.is_lowest else below + noisy * over_inputs


class ActivationPass(Pass):
    """a = f(n).  ∂L/∂n = f′(n) ⊙ ∂L/∂a."""

    def __init__(self, layer: nn.Module, storage: Storage) -> None:
        self.function, self.times_derivative = ACTIVATION_OF[type(layer)][not storage.in_numpy]

    def forward(self, x: Array) -> Array:
        return self.function(x)

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        return self.times_derivative(s, y)


class LayerNormPass(Pass):
    """y = (x − μ)/σ.  ∂L/∂x = (s − mean(s) − y·mean(s ⊙ y))/σ."""

    def forward(self, x: Array) -> Array:
        if self.storage.in_numpy:
            self._centred = x = x - row_means(x)
            self._inverse_sigma = (row_means(x * x) + self.layer.eps) ** -0.5
            return x * self._inverse_sigma
        x = _channels_last(x)
        y, *self._statistics = torch.native_layer_norm(x, x.shape[1:], None, None, self.layer.eps)
        return _channels_first(y)

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        if self.storage.in_numpy:
            y = self._centred * self._inverse_sigma  # the activation has written over it
            return (s - row_means(s) - y * row_means(s * y)) * self._inverse_sigma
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


class ConvPass(TorchPass):
    """∂L/∂W correlates the input with s; ∂L/∂x spreads s back through the filters."""

    def __init__(self, layer: nn.Conv2d, storage: Storage) -> None:
        assert layer.bias is not None
        self.weight, self.weight_gradient = storage.views(layer.weight)
        self.bias, self.bias_gradient = storage.views(layer.bias)
        self.stride, self.padding = layer.stride, layer.padding

    def forward(self, x: Tensor) -> Tensor:
        images, filters, stride = self._folded(x)
        return functional.conv2d(images, filters, self.bias, stride, self.padding)

    def _folded(self, x: Tensor) -> tuple[Tensor, Tensor, tuple[int, int]]:
        """Kernels are faster with more channels and no stride, so a stride's columns pose as channels."""
        down, across = self.stride
        if across == 1 or x.shape[3] % across or self.weight.shape[3] % across or any(self.padding):
            return x, self.weight, (down, across)
        channels = x.shape[1] * across
        return _refold(x, channels), _refold(self.weight, channels), (down, 1)

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        images, filters, stride = self._folded(x)
        shapes = self.bias.shape, stride, self.padding, (1, 1), False, (0, 0), 1
        wanted, operands = (not self.is_lowest, True, True), (s, images, filters)
        if x.shape[3] < self.stride[1]:  # here oneDNN's bfloat16 kernel leaves parts of ∂L/∂W unwritten
            operands = s.float(), images.float(), filters.float()
        below, weight_gradient, bias_gradient = aten.convolution_backward.default(*operands, *shapes, wanted)
        self.weight_gradient.copy_(_refold(weight_gradient, x.shape[1]))
        self.bias_gradient.copy_(bias_gradient)
        return s if self.is_lowest else _refold(below, x.shape[1]).to(x.dtype)


def _refold(images: Tensor, channels: int) -> Tensor:
    """The same rows of numbers, cut into pixels of this many channels. With channels last, nothing moves."""
    return images.permute(0, 2, 3, 1).reshape(len(images), images.shape[2], -1, channels).permute(0, 3, 1, 2)


class MaxPoolPass(TorchPass):
    """Only the winner of each window is sensitive."""

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        size = self.layer.kernel_size
        _, winners = functional.max_pool2d(x, size, return_indices=True)
        below: Tensor = aten.max_pool2d_with_indices_backward(s, x, [size], [size], [0], [1], False, winners)
        return below


class AveragePoolPass(TorchPass):
    """Each input of a window gets an equal share."""

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        size = self.layer.kernel_size
        below: Tensor = aten.avg_pool2d_backward(s, x, [size], [size], [0], False, True, None)
        return below


class FlattenPass(TorchPass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        return s.view(batch, height, width, channels).permute(0, 3, 1, 2)


class JoinPass(TorchPass):
    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        return s[:, : x.shape[1]].contiguous()


class DuelingPass(Pass):
    def __init__(self, layer: Dueling, storage: Storage) -> None:
        self.mixing = storage.array(layer.mixing)

    def forward(self, x: Array) -> Array:
        return matmul(x, self.mixing)

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        return matmul(s, self.mixing.T)


class DuelingAtomsPass(Pass):
    def backward(self, x: Array, y: Array, s: Array) -> Array:
        s = s.reshape(len(s), -1, self.layer.size)
        of_value = s.sum(1)[:, None]
        join = np.concatenate if self.storage.in_numpy else torch.cat
        return join([of_value, s - of_value / s.shape[1]], 1).reshape(len(s), -1)


class SharedBiasPass(Pass):
    def __init__(self, layer: SharedBias, storage: Storage) -> None:
        self.bias, self.gradient = storage.views(layer.bias)

    def forward(self, x: Array) -> Array:
        return x + self.bias

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        self.gradient[:] = s.sum()
        return s


class ReturnScalePass(Pass):
    def __init__(self, layer: ReturnScale, storage: Storage) -> None:
        self.scale = storage.array(layer.scale)

    def forward(self, x: Array) -> Array:
        return x * self.scale

    def backward(self, x: Array, y: Array, s: Array) -> Array:
        return s * self.scale


class TablePass(TorchPass):
    """Only the rows that were looked up have a gradient."""

    def backward(self, x: Tensor, y: Tensor, s: Tensor) -> Tensor:
        self.layer.weight.grad.zero_().index_add_(0, self.layer.rows_of(x), s)
        return s


class FormatPass(TorchPass):
    """Back to float32, above layers that compute in bfloat16."""

    def forward(self, x: Tensor) -> Tensor:
        return x.float()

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
