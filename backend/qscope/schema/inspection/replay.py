"""What the replay memory holds."""

from qscope.schema.inspection.parts import Source, Transition
from qscope.schema.shape import Shape


class Histogram(Shape):
    edges: list[float]
    """One more than there are counts."""
    counts: list[int]
    logarithmic: bool = False
    """Whether the edges grow by a constant factor."""


class Contents(Shape):
    size: int
    capacity: int
    terminal: int
    """Transitions after which nothing is bootstrapped."""
    actions: list[int]
    """Transitions with each action."""
    ages: Histogram
    """In transitions stored since."""
    draw_chances: list[float]
    """For each bar of `ages`, the chance that a draw comes from it."""
    rewards: Histogram
    priorities: Histogram | None


class Replay(Contents):
    source: Source
    examined: int
    """How many had their TD error worked out: a spread over all ages, and those of highest priority."""
    td_errors: Histogram
    """|δ| over that spread."""
    surprising: list[Transition]
    """The examined ones with the largest |δ|, largest first."""
