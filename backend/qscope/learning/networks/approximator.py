"""A Q-network made ready for training: one flat vector of parameters, one of gradients, and both passes."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.envs.world import Frame
from qscope.learning.networks.backprop import PASSES, Cast, FormatPass, Pass
from qscope.learning.networks.numpy_forward import numpy_forward
from qscope.schema.networks import CustomNetwork, NetworkConfig

_ALIGNMENT = 16  # elements; kernels are fastest on tensors that start at a round address
_WIDE = 64

Strides = Callable[[Tensor], tuple[int, ...]]  # how a parameter lies in the flat vector


def _usual_strides(parameter: Tensor) -> tuple[int, ...]:
    return parameter.contiguous().stride()


def _fastest_strides(parameter: Tensor) -> tuple[int, ...]:
    """Filters have their channels last. Wide matrices lie transposed, which suits the forward passes."""
    if parameter.ndim == 4:
        return torch.empty_like(parameter, memory_format=torch.channels_last).stride()
    is_wide = parameter.ndim == 2 and min(parameter.shape) >= _WIDE
    return (1, len(parameter)) if is_wide else _usual_strides(parameter)


def _view_like(parameter: Tensor, flat: Tensor) -> Tensor:
    return flat.as_strided(parameter.shape, parameter.stride(), parameter.storage_offset())


class Approximator(ABC):
    def __init__(self, network: nn.Sequential, device: torch.device, strides: Strides) -> None:
        self.network, self.device = network.to(device), device
        offsets, size = [], 0
        for parameter in network.parameters():
            offsets.append(size + -size % _ALIGNMENT)
            size = offsets[-1] + parameter.numel()
        self.parameters = torch.zeros(size, device=device)
        self.gradient = torch.zeros_like(self.parameters)
        for parameter, offset in zip(network.parameters(), offsets, strict=True):
            place = (parameter.shape, strides(parameter), offset)
            parameter.data = self.parameters.as_strided(*place).copy_(parameter.detach())
            parameter.grad = self.gradient.as_strided(*place)

    def by_parameter(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of a vector that is laid out as `parameters` is, under each parameter's name."""
        return {name: _view_like(parameter, flat) for name, parameter in self.network.named_parameters()}

    @abstractmethod
    def predict(self, states: Tensor) -> Tensor:
        """Q-values, with nothing remembered."""

    @abstractmethod
    def forward(self, states: Tensor) -> Tensor:
        """Q-values, remembering what `backward` needs."""

    @abstractmethod
    def backward(self, sensitivity: Tensor) -> Tensor:
        """From ∂L/∂Q of the last `forward` to the gradient of every parameter."""

    def parameters_changed(self) -> None:  # noqa: B027  (only a copy in another number format has to follow)
        pass

    def q_values(self, states: Frame) -> NDArray[np.float32]:
        return self.predict(torch.tensor(states, device=self.device)).cpu().numpy()

    def value(self, state: Frame) -> float:
        """max Q of one state."""
        return float(self.q_values(state[None]).max())

    def weights(self) -> dict[str, Tensor]:
        """A copy, under the names of the network's state dict."""
        return {
            name: tensor.to("cpu", memory_format=torch.contiguous_format, copy=True)
            for name, tensor in self.network.state_dict().items()
        }

    def load(self, weights: dict[str, Tensor]) -> None:
        self.network.load_state_dict(weights)
        self.parameters_changed()

    def copy_from(self, leader: "Approximator") -> None:
        """θ ← θ_leader"""
        self.parameters.copy_(leader.parameters)
        self._copy_buffers(leader)
        self.parameters_changed()

    def _copy_buffers(self, leader: "Approximator") -> None:
        for mine, theirs in zip(self.network.buffers(), leader.network.buffers(), strict=True):
            mine.copy_(theirs)

    def follow(self, leader: "Approximator", share: float) -> None:
        """θ ← (1 − share)·θ + share·θ_leader"""
        self.parameters.lerp_(leader.parameters, share)
        self.parameters_changed()


class Explicit(Approximator):
    """The built-in networks. The Q head is always float32, since the gaps between actions are small."""

    def __init__(self, network: nn.Sequential, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(network.requires_grad_(False), device, _fastest_strides)
        self._working_copy = self.parameters.to(dtype)  # the parameters themselves, in float32
        self._passes: list[Pass] = []
        cast: Cast = self._in_working_copy
        for name, layer in network.named_children():
            if name == "head" and dtype is not torch.float32:
                self._passes.append(FormatPass(torch.float32))
                cast = torch.detach
            self._passes.append(PASSES.get(type(layer), Pass)(layer, cast))
            if name == "input" and dtype is not torch.float32:
                self._passes.append(FormatPass(dtype))
        lowest = next(
            index for index, step in enumerate(self._passes) if type(step) not in (Pass, FormatPass)
        )
        self._passes[lowest].is_lowest = True
        self._downward = range(len(self._passes) - 1, lowest - 1, -1)
        self._numpy_forward = numpy_forward(network) if device.type == "cpu" else None

    def _in_working_copy(self, parameter: Tensor) -> Tensor:
        return _view_like(parameter, self._working_copy)

    def parameters_changed(self) -> None:
        if self._working_copy is not self.parameters:
            self._working_copy.copy_(self.parameters)

    def predict(self, states: Tensor) -> Tensor:
        for step in self._passes:
            states = step.forward(states)
        return states

    def forward(self, states: Tensor) -> Tensor:
        self._values = values = [states]
        for step in self._passes:
            values.append(step.forward(values[-1]))
        return values[-1]

    def backward(self, sensitivity: Tensor) -> Tensor:
        values = self._values
        for index in self._downward:
            sensitivity = self._passes[index].backward(values[index], values[index + 1], sensitivity)
        return self.gradient

    def q_values(self, states: Frame) -> NDArray[np.float32]:
        return self._numpy_forward(states) if self._numpy_forward else super().q_values(states)


class Autograd(Approximator):
    """Any module. It is in training mode only for the forward pass that is differentiated."""

    def __init__(self, network: nn.Sequential, device: torch.device) -> None:
        super().__init__(network, device, _usual_strides)

    def follow(self, leader: Approximator, share: float) -> None:
        super().follow(leader, share)
        self._copy_buffers(leader)  # such as batch statistics, which are averages already

    def predict(self, states: Tensor) -> Tensor:
        with torch.no_grad():
            q: Tensor = self.network(states)
        return q

    def forward(self, states: Tensor) -> Tensor:
        with torch.enable_grad():
            q: Tensor = self.network.train()(states)
        self.network.eval()
        self._q = q
        return q.detach()

    def backward(self, sensitivity: Tensor) -> Tensor:
        self.gradient.zero_()
        torch.autograd.backward(self._q, sensitivity)
        return self.gradient


def make_approximator(
    config: NetworkConfig, network: nn.Sequential, device: str = "cpu", precision: str = "float32"
) -> Approximator:
    if isinstance(config, CustomNetwork):
        return Autograd(network, torch.device(device))
    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
    return Explicit(network, torch.device(device), dtype)
