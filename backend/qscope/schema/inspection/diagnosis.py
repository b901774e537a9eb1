"""What is wrong with a run, how that is known, and what to try."""

from typing import Any, Literal, NamedTuple

from qscope.schema.resources import Checkpoint, Run, Series
from qscope.schema.shape import Shape

Ailment = Literal[
    "constant_input",
    "no_exploration",
    "rate_too_high",
    "diverging",
    "overestimation",
    "exploding_gradients",
    "vanishing_gradients",
    "dead_units",
    "no_reward",
    "one_action",
    "forgetting",
    "not_started",
    "unsolved",
]


class History(NamedTuple):
    """What a diagnosis goes by. Nothing in it is later than `step`, bar the run's own state."""

    run: Run
    step: int
    series: dict[str, Series]
    checkpoints: list[Checkpoint]


class Evidence(Shape):
    text: str
    metrics: list[str]
    """The series that show it, to be charted together."""


class Remedy(Shape):
    text: str
    changes: dict[str, Any]
    """To the run's config."""
    checkpoint_id: int | None
    """Where the fork starts. Null when the weights cannot be kept, so that it starts afresh."""
    step: int


class Finding(Shape):
    kind: Ailment
    severity: Literal["warning", "note"]
    title: str
    explanation: str
    evidence: list[Evidence]
    remedy: Remedy


class Check(Shape):
    kind: Ailment
    title: str


class Diagnosis(Shape):
    step: int
    """Only what was recorded up to this step counts."""
    findings: list[Finding]
    clear: list[Check]
    """What was looked for and not found."""
