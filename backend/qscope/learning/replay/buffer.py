"""The replay buffer. Each frame is stored once, and a transition holds the numbers of its frames."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from qscope.config.methods import NoReplay
from qscope.config.run import RunConfig
from qscope.envs.base import Mask, Observation, ObservationSpec
from qscope.envs.runner import Outcome
from qscope.learning import schedules
from qscope.learning.replay.ring import Ring, ring_layout

Stack = tuple[int, ...]  # the numbers of a state's frames, oldest first
_CHEAP_BYTES = 64 * 2**20
_FRAMES_FOR_STATISTICS = 2000


class Batch(NamedTuple):
    """Transitions, with one row or one value each."""

    states: Tensor
    actions: Tensor
    rewards: Tensor  # the discounted sum of up to n rewards
    discounts: Tensor  # what the next state's value is worth after them
    next_states: Tensor
    masks: Tensor | None = None  # [batch, actions], true where an action is legal; None when masks are off
    next_masks: Tensor | None = None

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(None if part is None else part.to(device) for part in self)


@dataclass(frozen=True)
class BufferLayout:
    config: RunConfig
    spec: ObservationSpec

    @property
    def capacity(self) -> int:
        if isinstance(self.config.replay, NoReplay):  # one batch, or the warm-up that the input is fitted to
            return max(self.config.batch_size, _FRAMES_FOR_STATISTICS * self.config.observation.normalize)
        return self.config.replay.capacity

    @property
    def span(self) -> int:
        """The most frames that can be stored between a transition's first and its last."""
        config = self.config
        return 2 * config.num_envs * (config.n_step + config.observation.frame_stack + 1)

    @property
    def frame_capacity(self) -> int:
        """An episode has one more frame than it has transitions.

        There is room for the worst case unless frames are large. Then there is room for episodes of 32 steps,
        and shorter ones make the oldest transitions leave a little early.
        """
        cheap = self.capacity if isinstance(self.config.replay, NoReplay) else _CHEAP_BYTES // self.spec.bytes
        return self.capacity + max(self.capacity // 32, min(self.capacity, cheap)) + 2 * self.span

    @property
    def transition_dtype(self) -> np.dtype[Any]:
        frames = ("frames", np.int64, 2 * self.config.observation.frame_stack)  # of s, then of s′
        return np.dtype([frames, ("action", np.int64), ("reward", np.float32), ("discount", np.float32)])

    @property
    def bytes(self) -> int:
        rings = (self.frame_capacity, self.spec.bytes), (self.capacity, self.transition_dtype.itemsize)
        return sum(ring_layout(capacity, row_bytes)[1] * row_bytes for capacity, row_bytes in rings)


def _for_indexing(tensor: Tensor) -> Any:
    """On the CPU NumPy is several times as quick, and shares the memory."""
    return tensor.numpy() if tensor.is_cpu else tensor


def _take(table: Any, indexes: Any) -> Any:
    return table.take(indexes, 0) if type(table) is np.ndarray else table[indexes]


class ReplayBuffer:
    """First in, first out. Each environment's latest steps wait until their n rewards are known."""

    def __init__(self, config: RunConfig, spec: ObservationSpec, actions: int, device: torch.device) -> None:
        layout = BufferLayout(config, spec)
        self.device, self._span = device, layout.span
        self.frames = Ring(layout.frame_capacity, np.dtype((spec.dtype, spec.shape)), device)
        self.transitions = Ring(layout.capacity, layout.transition_dtype, device)
        # A frame's mask has the same number as the frame, and takes one bit an action.
        mask_row = np.dtype((np.uint8, (math.ceil(actions / 8),)))
        self.masks = Ring(layout.frame_capacity, mask_row, device) if config.actions.masks else None
        self._actions, self._bits = actions, 1 << torch.arange(7, -1, -1, device=device)
        self.oldest = 0
        self._config, self._gamma, self._depth = config, config.gamma, config.observation.frame_stack
        self._stacks: list[Stack] = [()] * config.num_envs
        self._waiting: list[deque[tuple[Stack, int, float]]] = [deque() for _ in range(config.num_envs)]

        dtype = torch.uint8 if spec.dtype is np.uint8 else torch.float32
        self._frame_table = _for_indexing(self.frames.tensor.view(dtype).view(-1, *spec.shape))
        self._transition_table = _for_indexing(self.transitions.tensor.view(torch.int64))
        self._float32 = np.float32 if device.type == "cpu" else torch.float32

    def begin_episode(self, env_index: int, frame: Observation, mask: Mask | None = None) -> None:
        """This environment's waiting steps are stored as if their episode had been truncated."""
        self._store_waiting(env_index, keep=0, terminal=False)
        self._stacks[env_index] = (self._add_frame(frame, mask),) * self._depth

    def add(self, env_index: int, action: int, outcome: Outcome) -> None:
        stack = self._stacks[env_index]
        self._waiting[env_index].append((stack, action, outcome.reward))
        self._stacks[env_index] = (*stack[1:], self._add_frame(outcome.frame, outcome.mask))
        n = schedules.n_step(self._config, self.transitions.count)
        self._store_waiting(env_index, 0 if outcome.terminal or outcome.done else n - 1, outcome.terminal)

    def _add_frame(self, frame: Observation, mask: Mask | None) -> int:
        if self.masks and mask is not None:
            self.masks.append(np.packbits(mask))
        return self.frames.append(frame)

    def _store_waiting(self, env_index: int, keep: int, terminal: bool) -> None:
        waiting = self._waiting[env_index]
        while len(waiting) > keep:
            total, discount = 0.0, 1.0
            for _, _, reward in waiting:
                total += discount * reward
                discount *= self._gamma
            stack, action, _ = waiting.popleft()
            self.transitions.append(
                (stack + self._stacks[env_index], action, total, 0.0 if terminal else discount)
            )

    def live(self) -> range:
        """The numbers of the transitions that can be drawn."""
        transitions = self.transitions
        self.oldest = max(self.oldest, transitions.count - transitions.capacity)
        if self.frames.count > self.frames.capacity:
            while (
                self.oldest < transitions.count
                and self.first_frame() < self.frames.count - self.frames.capacity
            ):
                self.oldest += 1
        return range(self.oldest, transitions.count)

    def first_frame(self) -> int:
        """No live or waiting transition needs a frame before this one."""
        if self.oldest == self.transitions.count:
            return max(0, self.frames.count - self._span)
        last_frame = self.transitions.rows["frames"][self.oldest % self.transitions.size, -1]
        return max(0, int(last_frame) - self._span)

    def mirror(self) -> None:
        self.frames.mirror()
        self.transitions.mirror()
        if self.masks:
            self.masks.mirror()

    def gather(self, slots: Tensor) -> Batch:
        depth, rows = self._depth, _take(self._transition_table, _for_indexing(slots))
        frames = rows[:, : 2 * depth] % self.frames.size
        states = _take(self._frame_table, frames[:, :depth])
        next_states = _take(self._frame_table, frames[:, depth:])
        floats = rows.view(self._float32)  # a row ends with its action, and two floats in one integer's room
        parts = states, rows[:, -2], floats[:, -2], floats[:, -1], next_states
        masks: Sequence[Tensor] = ()
        if self.masks:
            newest = rows[:, depth - 1 : 2 * depth : depth] % self.masks.size
            bits = self.masks.tensor[newest].unsqueeze(-1) & self._bits
            masks = bits.flatten(2)[..., : self._actions].bool().unbind(1)
        return Batch(*(map(torch.from_numpy, parts) if slots.is_cpu else parts), *masks)

    def frames_for_statistics(self) -> Observation:
        """Evenly spaced frames from those still held."""
        first = self.first_frame()
        count = min(_FRAMES_FOR_STATISTICS, self.frames.count - first)
        numbers = np.linspace(first, self.frames.count - 1, count).astype(int)
        return np.asarray(self.frames.rows[numbers % self.frames.size])

    def state(self) -> dict[str, Any]:
        waiting = [
            [(stack, action, reward.hex()) for stack, action, reward in env_index]
            for env_index in self._waiting
        ]
        return {"oldest": self.live().start, "stacks": list(self._stacks), "waiting": waiting}

    def restore(self, state: dict[str, Any]) -> None:
        self.oldest = state["oldest"]
        self._stacks = [tuple(stack) for stack in state["stacks"]]
        self._waiting = [
            deque((tuple(stack), action, float.fromhex(reward)) for stack, action, reward in env_index)
            for env_index in state["waiting"]
        ]
