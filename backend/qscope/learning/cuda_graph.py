"""Replaying a whole update as one launch, since a GPU spends a small update waiting for launches."""

from collections.abc import Callable

import torch

from qscope.learning.agent import Report

_WARM_UP_CALLS = 3  # cuDNN and cuBLAS pick algorithms and allocate on first use, which capture forbids


class Graphed:
    """Wraps a function that reads and writes only tensors of fixed shape and address.

    Every call makes exactly one update: the warm-up calls are real ones, and capturing runs nothing.
    """

    def __init__(self, update: Callable[[], Report], device: torch.device) -> None:
        self._update, self._device = update, device
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._graph: torch.cuda.CUDAGraph | None = None
        self._calls = 0

    def __call__(self) -> Report:
        self._calls += 1
        if self._calls <= _WARM_UP_CALLS:
            torch.cuda.synchronize(self._device)
            with torch.cuda.stream(self._stream):
                report = self._update()
            torch.cuda.synchronize(self._device)
            return report
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._report = self._update()
        self._graph.replay()
        return Report(*map(torch.clone, self._report))
