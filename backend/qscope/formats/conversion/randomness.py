"""Running users' code without using up their random numbers."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch


@contextmanager
def preserving_randomness(
    owners: Iterable[object] = (), device: torch.device | None = None
) -> Iterator[None]:
    """Puts back the generators of Python, NumPy and torch, and any that are attributes of the `owners`."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        restore.callback(torch.set_rng_state, torch.get_rng_state())
        if device and device.type != "cpu":
            restore.enter_context(torch.random.fork_rng([device], device_type=device.type))
        for each in (value for owner in owners for value in vars(owner).values()):
            kind = type(each)
            if kind is np.random.Generator:
                restore.callback(setattr, each.bit_generator, "state", each.bit_generator.state)
            elif kind is random.Random:
                restore.callback(each.setstate, each.getstate())
            elif kind is np.random.RandomState or kind is torch.Generator:
                restore.callback(each.set_state, each.get_state())
        yield
