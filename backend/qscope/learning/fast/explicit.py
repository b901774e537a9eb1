"""Training by the written-out passes of backprop.py, about twice as fast as autograd on a small network."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.envs.base import Observation
from qscope.learning.fast.backprop import PASSES, Cast, FormatPass, InputPass, Pass
from qscope.learning.fast.numpy_forward import numpy_forward
from qscope.learning.fast.slopes import HEAD_SLOPES, SLOPES
from qscope.learning.heads.distribution import Distribution
from qscope.learning.networks.approximator import Approximator, Fit, view_like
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
        self._passes: list[Pass] = []
        cast: Cast = self._in_working_copy
        for name, layer in self._body.named_children():
            if name == "head" and dtype is not torch.float32:
                self._passes.append(FormatPass(torch.float32))
                cast = torch.detach
            self._passes.append(PASSES[type(layer)](layer, cast))
            if name == "input" and dtype is not torch.float32:
                self._passes.append(FormatPass(dtype))
        lowest = next(
            index for index, step in enumerate(self._passes) if not isinstance(step, InputPass | FormatPass)
        )
        self._passes[lowest].is_lowest = True
        self._downward = range(len(self._passes) - 1, lowest - 1, -1)
        self._numpy_forward = numpy_forward(network) if device.type == "cpu" else None

    def _strides_of(self, parameter: Tensor) -> tuple[int, ...]:
        """Filters have their channels last. Wide matrices lie transposed, which suits the forward passes."""
        if parameter.ndim == 4:
            return torch.empty_like(parameter, memory_format=torch.channels_last).stride()
        is_wide = parameter.ndim == 2 and min(parameter.shape) >= _WIDE
        return (1, len(parameter)) if is_wide else super()._strides_of(parameter)

    def _in_working_copy(self, parameter: Tensor) -> Tensor:
        return view_like(parameter, self._working_copy)

    def parameters_changed(self) -> None:
        if self._working_copy is not self.parameters:
            self._working_copy.copy_(self.parameters)

    def soft_update(self, source: Approximator, tau: float) -> None:
        """These layers have no buffer that learning changes, so none is copied."""
        self.parameters.lerp_(source.parameters, tau)
        self.parameters_changed()

    def outputs(self, states: Tensor) -> Tensor:
        for step in self._passes:
            states = step.forward(states)
        return states

    def forward(self, states: Tensor) -> Tensor:
        """As `outputs`, keeping each layer's output for `backward`."""
        self._values = values = [states]
        for step in self._passes:
            values.append(step.forward(values[-1]))
        return values[-1]

    def backward(self, sensitivity: Tensor) -> None:
        """Fill `gradient`, given ∂L/∂outputs for the states of the last `forward`."""
        for index in self._downward:
            sensitivity = self._passes[index].backward(
                self._values[index], self._values[index + 1], sensitivity
            )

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
        return self._numpy_forward(states) if self._numpy_forward else super().q_values(states)
