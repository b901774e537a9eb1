"""Random numbers are derived from the seed and the step, so no RNG state is saved."""

import hashlib
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from qscope.config.scoring import FIRST_TRAINING_SEED

_BLOCK_NUMBERS = 8192


class Purpose(IntEnum):
    EXPLORATION = 0
    SAMPLING = 1
    EVALUATION = 2
    HOLDING = 3
    ACTING_NOISE = 4
    ONLINE_NOISE = 5
    TARGET_NOISE = 6


class Uniforms:
    """An endless table of numbers in [0, 1), `width` to a row. Rows are made a block at a time."""

    def __init__(self, seed: int, purpose: Purpose, width: int) -> None:
        self._key = (seed, int(purpose))
        self._shape = (max(1, _BLOCK_NUMBERS // width), width)
        self._block_number = -1

    def row(self, index: int) -> NDArray[np.floating]:
        number, offset = divmod(index, self._shape[0])
        if number != self._block_number:
            self._block_number = number
            self._block = self._draw(np.random.default_rng((*self._key, number)))
        row: NDArray[np.floating] = self._block[offset]
        return row

    def _draw(self, rng: np.random.Generator) -> NDArray[np.floating]:
        return rng.random(self._shape)


def episode_seed(run_seed: int, step: int, env_index: int) -> int:
    """The seed of the episode that one environment begins at this step."""
    digest = hashlib.blake2b(b"%d %d %d" % (run_seed, step, env_index), digest_size=4).digest()
    return FIRST_TRAINING_SEED + int.from_bytes(digest) % FIRST_TRAINING_SEED
