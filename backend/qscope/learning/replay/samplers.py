"""Which transitions an update learns from.

`prepare` runs on the host before each update, and writes into fixed tensors. `draw` and `update_priorities`
touch only tensors of fixed shape, so a CUDA graph can capture them.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qscope.config.methods import PrioritizedReplay
from qscope.config.run import RunConfig
from qscope.learning.replay.buffer import ReplayBuffer
from qscope.learning.replay.sum_tree import SumTree
from qscope.learning.rng import Purpose, Uniforms
from qscope.learning.schedules import importance_exponent

_LARGEST_ERROR = 1e12  # stands in for a non-finite one, so that the tree stays finite


class Uniform:
    """Every transition has the same chance (Lin 1992)."""

    least = 1  # transitions needed for a batch

    def __init__(self, config: RunConfig, replay_buffer: ReplayBuffer) -> None:
        self._replay_buffer, self._batch_size = replay_buffer, config.batch_size
        self._uniforms = Uniforms(config.seed, Purpose.SAMPLING, config.batch_size)
        self._slots = torch.zeros(config.batch_size, dtype=torch.int64, device=replay_buffer.device)
        self._equal_weights = torch.full(
            (config.batch_size,), 1 / config.batch_size, device=replay_buffer.device
        )

    def prepare(self, step: int, update: int) -> None:
        live = self._replay_buffer.live()
        self._choose(live.start + (self._uniforms.row(update) * len(live)).astype(np.int64))

    def _choose(self, numbers: NDArray[np.int64]) -> None:
        self._slots.copy_(torch.from_numpy(numbers % self._replay_buffer.transitions.size), non_blocking=True)

    def draw(self) -> tuple[Tensor, Tensor]:
        """Slots of the replay, and each one's weight in the loss."""
        return self._slots, self._equal_weights

    def update_priorities(self, slots: Tensor, errors: Tensor) -> None:
        pass

    def state_dict(self) -> dict[str, Tensor]:
        return {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        pass


class Newest(Uniform):
    """No replay: the latest transitions, in order."""

    def __init__(self, config: RunConfig, replay_buffer: ReplayBuffer) -> None:
        super().__init__(config, replay_buffer)
        self.least = config.batch_size

    def prepare(self, step: int, update: int) -> None:
        end = self._replay_buffer.transitions.count
        self._choose(np.arange(end - self._batch_size, end))


class Prioritized(Uniform):
    """Proportional prioritised replay (Schaul et al. 2016)."""

    def __init__(self, config: RunConfig, replay_buffer: ReplayBuffer) -> None:
        super().__init__(config, replay_buffer)
        assert isinstance(config.replay, PrioritizedReplay)
        self._config = config.replay
        self.tree = SumTree(replay_buffer.transitions.size, replay_buffer.device)
        self._largest = self.tree.leaves.new_ones(())
        self._inputs = self.tree.leaves.new_zeros(config.batch_size + 1)
        self._fractions, self._minus_beta = self._inputs[:-1], self._inputs[-1]
        self._strata = np.arange(config.batch_size)
        self._in_tree = range(0)
        self._rule = torch.tensor([self._config.alpha, self._config.eps], dtype=torch.float64)

    def prepare(self, step: int, update: int) -> None:
        self._admit()
        # One from each equal slice.
        fractions = (self._strata + self._uniforms.row(update)) / self._batch_size
        inputs = np.append(fractions, -importance_exponent(self._config, step))
        self._inputs.copy_(torch.from_numpy(inputs), non_blocking=True)

    def _admit(self) -> None:
        """Transitions that have left get zero; new ones get the largest priority seen, to be drawn soon."""
        live, known, size = self._replay_buffer.live(), self._in_tree, self._replay_buffer.transitions.size
        if live == known:
            return
        gone = range(known.start, min(live.start, known.stop))
        new = range(max(known.stop, live.start), live.stop)
        numbers = np.r_[gone.start : gone.stop, new.start : new.stop]
        slots = torch.from_numpy(numbers % size).to(self._replay_buffer.device, non_blocking=True)
        is_live = torch.from_numpy((numbers - live.start) % size < len(live))  # a new one may reuse a slot
        self.tree.set(slots, is_live.to(self._replay_buffer.device, non_blocking=True) * self._largest)
        self._in_tree = live

    def draw(self) -> tuple[Tensor, Tensor]:
        slots = self.tree.find(self._fractions)
        # (N·P)^−β over its maximum: N and the total priority cancel.
        weights = self.tree.leaves.index_select(0, slots).pow_(self._minus_beta)
        return slots, weights.div_(weights.max()).float().mul_(self._equal_weights)

    def priorities(self, errors: Tensor) -> Tensor:
        """p = (|δ| + ε)^α"""
        sizes = errors.abs().nan_to_num_(_LARGEST_ERROR, _LARGEST_ERROR).double()
        return sizes.add_(self._config.eps).pow_(self._config.alpha)

    def update_priorities(self, slots: Tensor, errors: Tensor) -> None:
        priorities = self.priorities(errors.to(slots.device))
        self.tree.set(slots, priorities)
        torch.maximum(self._largest, priorities.max(), out=self._largest)

    def state_dict(self) -> dict[str, Tensor]:
        known = self._in_tree
        parts = self._replay_buffer.transitions.slots(known.start, known.stop)
        priorities = torch.cat(
            [self.tree.leaves[: self._replay_buffer.transitions.size][part] for part in parts]
        )
        first = torch.tensor(known.start)
        return {"priorities": priorities, "first": first, "largest": self._largest, "rule": self._rule}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        if not state or not state["rule"].equal(self._rule):  # a fork whose parent had none, or other ones
            return
        live, first = self._replay_buffer.live(), int(state["first"])
        priorities = state["priorities"][live.start - first :]  # a fork may have a smaller buffer
        self._in_tree = range(live.start, live.start + len(priorities))
        slots = torch.arange(self._in_tree.start, self._in_tree.stop) % self._replay_buffer.transitions.size
        for some_slots, some in zip(torch.split(slots, 65_536), torch.split(priorities, 65_536), strict=True):
            self.tree.set(some_slots.to(self._replay_buffer.device), some.to(self._replay_buffer.device))
        self._largest.copy_(state["largest"])


SAMPLERS: dict[str, type[Uniform]] = {"uniform": Uniform, "prioritized": Prioritized, "none": Newest}
