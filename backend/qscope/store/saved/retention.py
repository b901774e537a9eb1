"""Which checkpoints a run keeps."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from qscope.store.models import CheckpointRow

HISTORY_LENGTH = 64


class Kept(NamedTuple):
    """The steps to keep as they are, and those to keep at least the weights of."""

    whole: set[int]
    weights: set[int]


def thin(steps: Sequence[int], limit: int) -> set[int]:
    """The first step of each span, with spans doubled until few enough are left.

    Spans nest, so thinning as a run goes gives the same history as thinning once at its end.
    """
    span = 1
    while len(firsts := {step // span: step for step in reversed(steps)}) > limit:
        span *= 2
    return set(firsts.values())


def choose(saved: Sequence[CheckpointRow], needed: Collection[int], completed: bool) -> Kept:
    """`saved` is oldest first. `needed` are steps whose weights have a use, such as the best."""
    full = [checkpoint.step for checkpoint in saved if checkpoint.full]
    # An unfinished run keeps a second full state in case the newest is damaged.
    whole = {
        *full[-1 if completed else -2 :],
        *(checkpoint.step for checkpoint in saved if checkpoint.pinned),
    }
    periodic = [checkpoint.step for checkpoint in saved if checkpoint.periodic]
    history = {*thin(periodic, HISTORY_LENGTH), *periodic[-1:]}  # a diverged run is scored on the last
    newest = [checkpoint.step for checkpoint in saved[-1:]]
    return Kept(whole, {*whole, *history, *newest, *needed})
