"""What comparing runs gives. Every interval is 95%, and null where seeds are too few or all agree."""

from typing import Literal

from pydantic import JsonValue

from qscope.config.experiments.request import Claim, Direction
from qscope.config.experiments.search import Changes, Space
from qscope.metrics import Metric
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.plan import Environment
from qscope.protocol.rest.resources import ExperimentHeading, Status

Interval = tuple[float, float]
Axis = Literal["step", "seconds"]
Outcome = Direction | Literal["too_few"]


class Estimate(ResponseModel):
    value: float
    interval: Interval | None


class Member(ResponseModel):
    """One seed of a variant."""

    run_id: int
    seed: int
    status: Status
    diverged: bool
    step: int
    total_steps: int
    score: float | None


class VariantSummary(ResponseModel):
    env: str
    members: list[Member]
    scores: list[float]
    """The final score of each seed that has one."""
    seeds: list[int]
    """The seed of each score."""
    mean: float | None
    interval: Interval | None
    """The mean's, by Student's t, stretched on the side of a long tail. Null unless two scores differ."""
    iqm: float | None
    """The mean of the middle half of the scores."""
    iqm_interval: Interval | None
    """By a t interval on the winsorised scores. Null below five scores."""
    deviation: float | None
    """The sample standard deviation: how far seeds differ."""
    train_seconds: float | None
    """The mean over the seeds that completed."""
    diverged: list[int]
    """Seeds that diverged. Each is scored by its last good checkpoint."""
    failed: list[int]
    """Seeds that failed in another way, and have no score."""
    stopped: list[int]
    """Seeds that were stopped early. Each is scored as it stood, unless it never trained."""
    deleted: list[int]
    """Seeds of the experiment whose run was deleted."""
    unscored: list[int]
    """Seeds whose run has no score, for whatever reason."""


class Pair(ResponseModel):
    variant: str
    against: str
    probability: Estimate
    """That a run of `variant` scores higher than a run of `against`, with ties as half. Wilson's interval."""
    difference: Estimate | None
    """Between their means, by Welch's t. Null across games."""
    outcome: Outcome
    """Where `variant` lies: by the difference, or across games by the probability."""


class Aggregate(ResponseModel):
    """Human-normalised scores, with intervals from how seeds vary within each game."""

    runs: int
    iqm: Estimate
    mean: Estimate
    """Of the games' means."""
    median: Estimate
    """Of the games' means."""
    optimality_gap: Estimate
    """The mean shortfall from the human score."""


class AcrossGames(ResponseModel):
    games: list[str]
    """The Atari games on which every method has a score."""
    methods: dict[str, Aggregate]
    """A method is the variants that differ only in their game, and are played under one protocol."""
    order: list[str]
    """The methods' names, for readers of JSON that do not keep the order of keys."""
    pairs: list[Pair]


class SweepPoint(ResponseModel):
    value: float
    variant: str


class Sweep(ResponseModel):
    """Variants that differ only in one number. There is a line for each choice of the other settings."""

    setting: str
    env: str
    lines: dict[str, list[SweepPoint]]


class TrialSummary(ResponseModel):
    number: int
    run_id: int
    state: Status | Literal["pruned", "diverged"]
    changes: Changes
    step: int
    total_steps: int
    score: float | None
    """Its final score, if it trained to its end."""
    pruned_at: float | None
    """The mean training score for which it was pruned."""


class BestTrial(ResponseModel):
    trial: int
    changes: Changes
    """To the base, by dotted path."""
    score: float | None
    """In the search. The best of many noisy scores is too high, so go by `mean`."""
    mean: float | None
    """The final score of these settings over the experiment's seeds, which had no part in the search."""
    interval: Interval | None
    settled: bool
    """Every run on those seeds has been trained and scored."""


class SearchSummary(ResponseModel):
    space: Space
    trials: list[TrialSummary]
    best: BestTrial | None
    """The best so far. Null until a trial has a score."""
    difference: Estimate | None
    """The best settings' mean less the starting ones', by Welch's t. Null until `best` is settled."""
    outcome: Outcome | None
    """Where the best settings lie, against the starting ones."""
    verdict: str
    importances: dict[str, float]
    """Each setting's share, the largest first. Empty until ten trials have ended."""
    steps: int
    """Trained by the trials that completed or were pruned."""
    full_steps: int
    """What they would have trained with no pruning."""


class Summary(ResponseModel):
    experiment: ExperimentHeading | None
    settled: bool
    """No run is unfinished, and no score is still to come."""
    variants: dict[str, VariantSummary]
    order: list[str]
    """The variants' labels, for readers of JSON that do not keep the order of keys."""
    environments: list[Environment]
    """Each has only the published scores that apply to all of its runs."""
    metrics: list[Metric]
    """Those that any of the runs has a curve of."""
    differences: dict[str, dict[str, JsonValue]]
    """For each setting that differs, its value in each variant that has it."""
    pairs: list[Pair]
    """Within each environment: every pair, or with over twelve variants, each against the first."""
    sweeps: list[Sweep]
    aggregates: AcrossGames | None
    notes: list[str]
    """What a careful reader should know first, such as failed seeds or too few."""
    search: SearchSummary | None = None
    """With a search, the rest compares the variants `start` and `best`, and holds no trial."""


class SeedCurve(ResponseModel):
    run_id: int
    seed: int
    values: list[float | None]


class Ending(ResponseModel):
    """Where a seed left the mean for good."""

    seed: int
    x: float
    cause: Literal["diverged", "failed", "stopped"]


class Curve(ResponseModel):
    """Each point covers the span since the one before, and the `count` seeds that have a value there."""

    x: list[float]
    count: list[int]
    mean: list[float | None]
    low: list[float | None]
    high: list[float | None]
    seeds: list[SeedCurve]
    """Only when asked for."""
    endings: list[Ending]


class Curves(ResponseModel):
    metric: Metric
    variants: dict[str, Curve]


class Side(ResponseModel):
    """One number for each seed of a variant."""

    variant: str
    values: list[float]
    mean: float | None
    """Geometric, where the claim compares logarithms."""


class Judgement(ResponseModel):
    claim: Claim
    measure: str
    """In words, what was measured."""
    sides: list[Side]
    difference: Estimate | None
    """By Welch's t. A ratio, where the claim compares logarithms."""
    outcome: Outcome
    settled: bool
    """All that it measures is in. Until then, it rests on the seeds that have ended so far."""
    as_expected: bool | None
    """Null for an open question, and with too few seeds."""
    text: str
    notes: list[str]


class Verdict(ResponseModel):
    settled: bool
    """Every run has its final score, and every finding is settled."""
    findings: list[Judgement]
