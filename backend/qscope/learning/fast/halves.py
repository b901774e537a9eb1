"""Data parallelism: two threads each backpropagate half of a batch, and their gradients are added.

They meet once an update. Torch's own threads meet at every operation, and gain little on so small a batch.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from qscope.learning.networks.approximator import Fit
from qscope.learning.replay.buffer import Batch

Backpropagate = Callable[[Batch, Tensor], Fit]


class Halves:
    def __init__(self, halves: list[tuple[Backpropagate, Tensor]], threads: int) -> None:
        """Each half has a function and the gradient that it fills. The first gradient gets the sum."""
        self._functions, self._gradients = zip(*halves, strict=True)
        self.threads_each = threads // 2
        self._pools = [
            ThreadPoolExecutor(1, "half", _set_up_thread, (index, self.threads_each)) for index in range(2)
        ]

    def __call__(self, batch: Batch, loss_weights: Tensor) -> Fit:
        middle = len(loss_weights) // 2
        futures = [
            pool.submit(_work_on, rows, function, batch, loss_weights)
            for pool, function, rows in zip(
                self._pools, self._functions, (slice(middle), slice(middle, None)), strict=True
            )
        ]
        fits = [future.result() for future in futures]
        self._gradients[0].add_(self._gradients[1])
        return Fit._make(None if parts[0] is None else torch.cat(parts) for parts in zip(*fits, strict=True))


@torch.inference_mode()
def _work_on(rows: slice, function: Backpropagate, batch: Batch, loss_weights: Tensor) -> Fit:
    return function(Batch._make(None if part is None else part[rows] for part in batch), loss_weights[rows])


def _set_up_thread(index: int, threads: int) -> None:
    """These settings of `hardware.computing` hold for one thread only."""
    torch.get_num_threads()  # on its first call in a thread, torch would undo the next line
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    np.seterr(all="ignore")
    # In a virtual machine, Linux often wakes both threads on one core. So each keeps to half of the cores.
    if sys.platform == "linux" and len(cores := sorted(os.sched_getaffinity(0))) > 1:
        os.sched_setaffinity(0, cores[index::2])
