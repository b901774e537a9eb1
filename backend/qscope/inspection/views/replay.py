"""What the replay buffer holds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from qscope.inspection.drawing import histogram
from qscope.inspection.view import ReplayView
from qscope.protocol.rest.inspection import (
    Contents,
    Histogram,
    Source,
    Transition,
)
from qscope.protocol.workers.snapshots import ReplaySnapshot

if TYPE_CHECKING:
    from qscope.inspection.batch_analysis import BatchAnalysis

_SURPRISES = 8


class Replay(Contents):
    source: Source
    examined: int
    """How many had their TD error worked out: a spread over all ages, and those of highest priority."""
    td_errors: Histogram
    """|δ| over that spread."""
    surprising: list[Transition]
    """The examined ones with the largest |δ|, largest first."""


@dataclass(frozen=True)
class GetReplay(ReplayView[Replay]):
    """Counts over the whole buffer, and the TD errors of a sample of it."""

    path = "/replay"

    def compute(self, sample: BatchAnalysis) -> Replay:
        snapshot, rows, sizes = sample.snapshot, sample.snapshot.transitions, sample.td_errors.abs()
        assert isinstance(snapshot, ReplaySnapshot)
        # A grid world repeats a transition hundreds of times, and one of each is enough.
        distinct: dict[tuple[bytes, int, bytes], int] = {}
        for index in sizes.argsort(descending=True, stable=True).tolist():
            key = rows.states[index].tobytes(), rows.actions[index], rows.next_states[index].tobytes()
            distinct.setdefault(key, index)
            if len(distinct) == _SURPRISES:
                break
        return Replay(
            **dict(snapshot.contents),
            source=sample.source,
            examined=len(sizes),
            td_errors=histogram(sizes[: snapshot.spread].numpy(), logarithmic=True),
            surprising=list(map(sample.transition, distinct.values())),
        )
