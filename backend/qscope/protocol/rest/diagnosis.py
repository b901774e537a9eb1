"""What is wrong with a run, how that is known, and what to try."""

from typing import Any, Literal, NamedTuple

from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.resources import Checkpoint, Run, Series

FindingKind = Literal[
    "constant_input",
    "no_exploration",
    "rate_too_high",
    "narrow_range",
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


class RunRecords(NamedTuple):
    """What a diagnosis goes by. Nothing in it is later than `step`, bar the run's own state."""

    run: Run
    step: int
    series: dict[str, Series]
    checkpoints: list[Checkpoint]


class Evidence(ResponseModel):
    text: str
    metrics: list[str]
    """The series that show it, to be charted together."""


class Remedy(ResponseModel):
    text: str
    changes: dict[str, Any]
    """To the run's config."""
    checkpoint_id: int | None
    """Where the fork starts. Null when the weights cannot be kept, so that it starts afresh."""
    step: int


class Finding(ResponseModel):
    kind: FindingKind
    severity: Literal["warning", "note"]
    title: str
    explanation: str
    evidence: list[Evidence]
    remedy: Remedy


class Check(ResponseModel):
    kind: FindingKind
    title: str


class Diagnosis(ResponseModel):
    step: int
    """Only what was recorded up to this step counts."""
    findings: list[Finding]
    clear: list[Check]
    """What was looked for and not found."""
