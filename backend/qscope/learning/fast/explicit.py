"""Training by the written-out passes of backprop.py, about twice as fast as autograd on a small network."""

from copy import copy
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.envs.base import Observation
from qscope.learning.fast.arrays import Array, filled
from qscope.learning.fast.backprop import PASSES, FeaturesPass, FormatPass, InputPass, Pass, Storage
from qscope.learning.fast.slopes import HEAD_SLOPES, SLOPES
from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.distribution import Distribution
from qscope.learning.networks.approximator import Approximator, Fit
from qscope.learning.networks.layers import Input
from qscope.learning.replay.buffer import Batch
from qscope.learning.td import Loss

_WIDE = 64


class Explicit(Approximator):
    @staticmethod
    def supports(network: nn.Sequential, loss: object) -> bool:
        has_layers = all(type(layer) in PASSES or type(layer) in HEAD_SLOPES for layer in network)
        return isinstance(loss, str) and loss in SLOPES and has_layers

    def __init__(self, network: nn.Sequential, device: torch.device, dtype: torch.dtype, loss: str) -> None:
        super().__init__(network.requires_grad_(False), device, dtype)
        self._slope = SLOPES[loss]
        self._working_copy = self.parameters.to(dtype)  # the parameters themselves, in float32
        first, *rest = self._body
        only_scales = type(first) is Input and not first.takes_differences
        self._in_numpy = (
            device.type == "cpu" and only_scales and all(PASSES[type(layer)].takes_numpy for layer in rest)
        )
        self._make_passes()

    def _make_passes(self) -> None:
        self._passes: list[Pass] = []
        storage = Storage(self._working_copy, self.gradient, self._in_numpy)
        is_mixed = self._dtype is not torch.float32
        for name, layer in self._body.named_children():
            if name == "head" and is_mixed:
                self._passes.append(FormatPass(None, storage))
                storage = storage._replace(parameters=self.parameters)
            kind = FeaturesPass if name == "input" and self._in_numpy else PASSES[type(layer)]
            self._passes.append(kind(layer, storage))
        lowest = next(index for index, step in enumerate(self._passes) if not isinstance(step, InputPass))
        self._passes[lowest].is_lowest = True
        self._downward = range(len(self._passes) - 1, lowest - 1, -1)

    def twin(self) -> Self:
        """The same weights with a gradient of its own, for another thread."""
        twin = copy(self)
        twin.gradient = torch.zeros_like(self.gradient)
        twin._make_passes()
        return twin

    def _strides_of(self, parameter: Tensor) -> tuple[int, ...]:
        """Filters have their channels last. Wide matrices lie transposed, which suits the forward passes."""
        if parameter.ndim == 4:
            return torch.empty_like(parameter, memory_format=torch.channels_last).stride()
        is_wide = parameter.ndim == 2 and min(parameter.shape) >= _WIDE
        return (1, len(parameter)) if is_wide else super()._strides_of(parameter)

    def parameters_changed(self) -> None:
        if self._working_copy is not self.parameters:
            self._working_copy.copy_(self.parameters)

    def soft_update(self, source: Approximator, tau: float) -> None:
        """These layers have no buffer that learning changes, so none is copied."""
        self.parameters.lerp_(source.parameters, tau)
        self.parameters_changed()

    def _through(self, x: Array) -> Array:
        for step in self._passes:
            x = step.forward(x)
        return x

    def outputs(self, states: Tensor) -> Tensor:
        outputs = self._through(self._array(states))
        return torch.from_numpy(outputs) if self._in_numpy else outputs

    def _array(self, tensor: Tensor) -> Array:
        return tensor.numpy() if self._in_numpy else tensor

    def forward(self, states: Tensor) -> Tensor:
        """As `outputs`, keeping each layer's output for `backward`."""
        self._values = values = [self._array(states)]
        for step in self._passes:
            values.append(step.forward(values[-1]))
        return torch.from_numpy(values[-1]) if self._in_numpy else values[-1]

    def backward(self, sensitivity: Tensor) -> None:
        """Fill `gradient`, given ∂L/∂outputs for the states of the last `forward`."""
        s = self._array(sensitivity)
        for index in self._downward:
            s = self._passes[index].backward(self._values[index], self._values[index + 1], s)

    def backpropagate(self, loss: Loss, batch: Batch, targets: Tensor, loss_weights: Tensor) -> Fit:
        q_values, taken = self.forward(batch.states), batch.actions.unsqueeze(1)
        q = q_values.gather(1, taken).view(-1)
        errors = q - targets
        # Only the action that was taken has a target, so the others get zero.
        slopes = self._slope(errors).mul_(loss_weights).unsqueeze_(1)
        self.backward(torch.zeros_like(q_values).scatter_(1, taken, slopes))
        return Fit(q, errors, None)

    def _descend(
        self, head: Distribution, batch: Batch, target: Tensor, loss_weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        every_action = self.forward(batch.states)
        outputs, sensitivity = head.of_actions(every_action, batch.actions), torch.zeros_like(every_action)
        losses, slopes = HEAD_SLOPES[type(head)](head, outputs, target)
        weighted = slopes.mul_(loss_weights.unsqueeze(1)).unsqueeze_(1)
        head.by_action(sensitivity).scatter_(1, head.places_of(batch.actions), weighted)
        self.backward(sensitivity)
        return outputs, losses

    def q_values(self, states: Observation) -> NDArray[np.float32]:
        if not self._in_numpy:
            return super().q_values(states)
        outputs = self._through(states)
        return np.asarray(_means(self.distribution, outputs) if self.distribution else outputs)


def _means(head: Distribution, outputs: Array) -> Array:
    """`head.forward`, in NumPy."""
    outputs = outputs.reshape(len(outputs), -1, head.size)
    if not isinstance(head, Categorical):
        return outputs.dot(filled(1 / head.size, head.size))
    odds = np.exp(outputs - outputs.max(2, keepdims=True))
    return odds.dot(head.atoms.numpy()) / odds.sum(2)
