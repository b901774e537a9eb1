"""Copies taken from a learner, for a player to examine at leisure. The server only passes them on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from qscope.schema.inspection.replay import Contents


class Drawn(NamedTuple):
    """Transitions, a row each."""

    states: NDArray[Any]
    actions: NDArray[Any]
    rewards: NDArray[Any]
    discounts: NDArray[Any]
    next_states: NDArray[Any]
    ages: NDArray[Any]
    priorities: NDArray[Any] | None


@dataclass(frozen=True)
class Specimen:
    step: int
    drawn: Drawn
    online: bytes  # safetensors
    target: bytes | None  # None when the online network is its own target

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return 2 * self.drawn.states.nbytes + 3 * len(self.online)


@dataclass(frozen=True)
class UpdateSpecimen(Specimen):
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
class ReplaySpecimen(Specimen):
    contents: Contents
    spread: int  # the first so many are spread over all ages, and the rest were chosen by priority
