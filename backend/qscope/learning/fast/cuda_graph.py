"""Replaying many kernels as one launch, since a GPU spends a small network's time waiting for launches."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from qscope.envs.base import Observation
from qscope.learning.agent import UpdateStats
from qscope.learning.networks.approximator import Approximator
from qscope.learning.networks.noisy import Noise

_WARM_UP_CALLS = 3  # cuDNN and cuBLAS pick algorithms and allocate on first use, which capture forbids

Result = TypeVar("Result")


class Graphed(Generic[Result]):
    """Wraps a function that reads and writes only tensors of fixed shape and address.

    Every call runs it exactly once: the warm-up calls are real ones, and capturing runs nothing.
    The next call writes over the result.
    """

    def __init__(self, function: Callable[[], Result], device: torch.device) -> None:
        self._function, self._device = function, device
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._graph: torch.cuda.CUDAGraph | None = None
        self._calls = 0

    def __call__(self) -> Result:
        self._calls += 1
        if self._calls <= _WARM_UP_CALLS:
            torch.cuda.synchronize(self._device)
            with torch.cuda.stream(self._stream):
                result = self._function()
            torch.cuda.synchronize(self._device)
            return result
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._result = self._function()
        self._graph.replay()
        return self._result


def graphed_update(update: Callable[[], UpdateStats], device: torch.device) -> Callable[[], UpdateStats]:
    graph = Graphed(update, device)
    return lambda: UpdateStats._make(None if part is None else part.clone() for part in graph())


class GraphedQValues:
    """`Approximator.q_values` for a fixed number of states: the copies and the forward pass at once."""

    def __init__(
        self, approximator: Approximator, states: Observation, actions: int, noise: Noise | None
    ) -> None:
        self._approximator, self._noise = approximator, noise
        self._states = torch.from_numpy(states).pin_memory()
        self._q = torch.zeros(len(states), actions).pin_memory()
        self._states_array, self._q_array = self._states.numpy(), self._q.numpy()
        # A graph replays what it captured, so there is one with the noise off and one with it on.
        self._graphs = [Graphed(self._predict, approximator.device) for _ in range(2)]
        self._stream = torch.cuda.current_stream(approximator.device)

    def _predict(self) -> None:
        states = self._states.to(self._approximator.device, non_blocking=True)
        self._q.copy_(self._approximator.predict(states), non_blocking=True)

    def __call__(self, states: Observation) -> NDArray[np.float32]:
        self._states_array[:] = states
        self._graphs[bool(self._noise and self._noise.is_on)]()
        self._stream.synchronize()
        return self._q_array
