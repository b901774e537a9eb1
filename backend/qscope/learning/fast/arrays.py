"""The few operations that NumPy and torch spell differently, so that each pass is written once for both.

A call into NumPy costs a fraction of one into torch, and a small network spends its time on calls.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy import ndarray
from numpy.typing import NDArray
from torch import Tensor

Array = Any  # a tensor, or a NumPy array
_PRODUCTS_WORTH_NUMPY = 400_000


def _numpy_takes(a: Tensor) -> bool:
    """On AMD processors NumPy's BLAS is two or three times as fast as torch's, and it shares the memory."""
    return a.is_cpu and a.dtype is torch.float32


def matmul(a: Array, b: Array) -> Array:
    if type(a) is ndarray:
        return a.dot(b)
    if a.numel() * b.shape[1] <= _PRODUCTS_WORTH_NUMPY or not _numpy_takes(a):
        return torch.mm(a, b)
    left, right = a.numpy(), b.numpy()
    if right.size > 8 * left.size and right.flags.f_contiguous:
        # BLAS would copy the large matrix to transpose it. Transpose the small ones instead.
        return torch.from_numpy((right.T @ left.T.copy()).T.copy())
    return torch.from_numpy(left @ right)


def sum_outer_products(a: Array, b: Array, out: Array) -> None:
    """aᵀ·b, into float32."""
    if type(a) is ndarray:
        np.matmul(a.T, b, out)
    elif _numpy_takes(a):
        np.matmul(a.numpy().T, b.numpy(), out.numpy())
    else:
        out.copy_(torch.mm(a.T, b))


def sum_rows(a: Array, out: Array) -> None:
    if type(a) is ndarray:
        filled(1, len(a)).dot(a, out)
    else:
        torch.sum(a, 0, dtype=torch.float32, out=out)


def row_means(a: NDArray[np.float32]) -> Array:
    """As a column."""
    return a.dot(filled(1 / a.shape[1], a.shape[1], 1))


@lru_cache(maxsize=64)
def filled(value: float, *shape: int) -> NDArray[np.float32]:
    """A product with one of these costs a fraction of what `sum` or `mean` does."""
    return np.full(shape, value, np.float32)
