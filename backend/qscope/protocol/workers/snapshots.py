"""Copies taken from a learner, for an inference worker to examine. The server only passes them on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from qscope.protocol.rest.inspection import Contents


class Transitions(NamedTuple):
    """A row each. The first fields are those of a `Batch`."""

    states: NDArray[Any]
    actions: NDArray[Any]
    rewards: NDArray[Any]
    discounts: NDArray[Any]
    next_states: NDArray[Any]
    masks: NDArray[Any] | None
    next_masks: NDArray[Any] | None
    ages: NDArray[Any]
    priorities: NDArray[Any] | None


@dataclass(frozen=True)
class BatchSnapshot:
    step: int
    transitions: Transitions
    online: bytes  # safetensors
    target: bytes | None  # None when the online network is its own target
    user_parts: bytes  # the state of users' rule and loss, and of torch's random generator

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return 2 * self.transitions.states.nbytes + 3 * len(self.online)


@dataclass(frozen=True)
class UpdateSnapshot(BatchSnapshot):
    """A minibatch, with the networks from just before it was learned from."""

    number: int
    learning_rate: float
    weights: NDArray[Any]  # of importance
    errors: NDArray[Any]  # Q(s, a) − y, as the learner found them
    after: bytes  # the online network
    optimizer: bytes  # its state before the step, as safetensors: "count", and such as "mean/head.weight"

    @property
    def size(self) -> int:
        return super().size + len(self.optimizer)


@dataclass(frozen=True)
class ReplaySnapshot(BatchSnapshot):
    contents: Contents
    spread: int  # the first so many are spread over all ages, and the rest were chosen by priority
