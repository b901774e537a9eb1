"""A Q-network made ready for training by autograd, with its parameters and gradients as two flat vectors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.envs.base import Observation
from qscope.envs.runner import Runner, mask_illegal, states_of
from qscope.learning.heads.distribution import Backup, Distribution, Returns, split_head
from qscope.learning.replay.buffer import Batch
from qscope.learning.td import Loss, q_of

_ALIGNMENT = 16  # elements; kernels are fastest on tensors that start at a round address


class Fit(NamedTuple):
    """How a batch fitted its targets, with one value for each transition."""

    q: Tensor  # Q(s, a)
    errors: Tensor  # Q(s, a) − y, which is −δ
    losses: Tensor | None  # None where they follow from the errors, and were not needed for the gradient
    surprises: Tensor | None = None  # what priorities go by, where that is not the errors


def view_like(parameter: Tensor, flat: Tensor) -> Tensor:
    return flat.as_strided(parameter.shape, parameter.stride(), parameter.storage_offset())


def copy_to_cpu(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: each.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, each in tensors.items()
    }


class Approximator:
    """Any module. It is in training mode only for the forward pass that is differentiated."""

    def __init__(
        self, network: nn.Sequential, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> None:
        self.network, self.device, self._dtype = network.to(device), device, dtype
        self._body, self.distribution = split_head(network)
        offsets, size = [], 0
        for parameter in network.parameters():
            offsets.append(size + -size % _ALIGNMENT)
            size = offsets[-1] + parameter.numel()
        self.parameters = torch.zeros(size, device=device)
        self.gradient = torch.zeros_like(self.parameters)
        for parameter, offset in zip(network.parameters(), offsets, strict=True):
            place = (parameter.shape, self._strides_of(parameter), offset)
            parameter.data = self.parameters.as_strided(*place).copy_(parameter.detach())
            parameter.grad = self.gradient.as_strided(*place)

    def _strides_of(self, parameter: Tensor) -> tuple[int, ...]:
        return parameter.contiguous().stride()

    def by_parameter(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of a vector that is laid out as `parameters` is, under each parameter's name."""
        return {name: view_like(parameter, flat) for name, parameter in self.network.named_parameters()}

    def _forward(self, x: Tensor) -> Tensor:
        """The head is always float32, since the gaps between actions are small."""
        if self._dtype is torch.float32:
            return self._body(x)  # type: ignore[no-any-return]
        head = list(dict(self.network.named_children())).index("head")
        with torch.autocast(self.device.type, self._dtype):
            x = self._body[:head](x)
        return self._body[head:](x.float())  # type: ignore[no-any-return]

    def outputs(self, states: Tensor) -> Tensor:
        """With no gradient. They are the Q-values, unless a distribution reads them."""
        with torch.no_grad():
            return self._forward(states)

    def predict(self, states: Tensor) -> Tensor:
        """Q-values, with no gradient."""
        outputs = self.outputs(states)
        return self.distribution.forward(outputs) if self.distribution else outputs

    def returns(self, states: Observation) -> Returns | None:
        """[state, action, value] on the CPU, with values in rising order; None with a scalar head."""
        if not (head := self.distribution):
            return None
        return head.described(self.outputs(torch.tensor(states, device=self.device)))

    def backpropagate(self, loss: Loss, batch: Batch, targets: Tensor, loss_weights: Tensor) -> Fit:
        """Fill `gradient` with that of L = Σ weight·loss."""
        with self._differentiating():
            q_values = self._forward(batch.states)
            losses = loss(batch, lambda x: q_values if x is batch.states else self._forward(x), targets)
            torch.autograd.backward(losses, loss_weights)
        q = q_of(q_values.detach(), batch.actions)
        return Fit(q, q - targets, losses.detach())

    def backpropagate_returns(self, batch: Batch, backup: Backup, loss_weights: Tensor) -> Fit:
        """The same with a distributional head, which has a loss of its own."""
        assert self.distribution
        target = self.distribution.target(backup.returns)
        outputs, losses = self._descend(self.distribution, batch, target, loss_weights)
        q = self.distribution.forward(outputs).view(-1)
        return Fit(q, q - backup.y, losses, self.distribution.surprises(losses, target))

    def _descend(
        self, head: Distribution, batch: Batch, target: Tensor, loss_weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the outputs of the actions that were taken, and their losses."""
        with self._differentiating():
            outputs = head.of_actions(self._forward(batch.states), batch.actions)
            losses = head.losses(outputs, target)
            torch.autograd.backward(losses, loss_weights)
        return outputs.detach(), losses.detach()

    @contextmanager
    def _differentiating(self) -> Iterator[None]:
        self.gradient.zero_()
        self.network.train()
        with torch.enable_grad():
            yield
        self.network.eval()

    def parameters_changed(self) -> None:
        """For a subclass that keeps a copy of them."""

    def q_values(self, states: Observation) -> NDArray[np.float32]:
        return self.predict(torch.tensor(states, device=self.device)).cpu().numpy()

    def legal_q_values(self, runners: Sequence[Runner]) -> NDArray[np.float32]:
        """Of each runner's present state, with −∞ for illegal actions."""
        return mask_illegal(self.q_values(states_of(runners)), runners)

    def q_values_now(self, runner: Runner) -> NDArray[np.float32]:
        q_values: NDArray[np.float32] = self.legal_q_values([runner])[0]
        return q_values

    def weights(self) -> dict[str, Tensor]:
        """A copy, under the names of the network's state dict."""
        return copy_to_cpu(self.network.state_dict())

    def load(self, weights: dict[str, Tensor]) -> None:
        self.network.load_state_dict(weights)
        self.parameters_changed()

    def copy_from(self, source: "Approximator") -> None:
        """θ ← θ_source"""
        self.parameters.copy_(source.parameters)
        self._copy_buffers(source)
        self.parameters_changed()

    def soft_update(self, source: "Approximator", tau: float) -> None:
        """θ ← (1 − τ)·θ + τ·θ_source"""
        self.parameters.lerp_(source.parameters, tau)
        self._copy_buffers(source)  # such as batch statistics, which are averages already
        self.parameters_changed()

    def _copy_buffers(self, source: "Approximator") -> None:
        for mine, theirs in zip(self.network.buffers(), source.network.buffers(), strict=True):
            mine.copy_(theirs)
