"""The format of a run's archive: a zip of JSON and of the run's blobs. Nothing in it is a pickle."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import Annotated, NamedTuple, Self

import zstandard
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from qscope.config.limits import MAX_ACTIONS, MAX_EVALUATION_EPISODES, MAX_PARAMETERS, MAX_STEPS
from qscope.config.run import RunConfig
from qscope.config.section import Fraction, Label, Steps
from qscope.metrics import check_metric_name
from qscope.protocol.rest.plan import Environment, Provenance
from qscope.protocol.rest.requests import MAX_NOTES_LENGTH, MAX_TAGS
from qscope.protocol.rest.resources import Level, Purpose, Status, Watched
from qscope.protocol.workers.events import Episode
from qscope.protocol.workers.manifest import BLOB_BYTES, WEIGHTS

FORMAT = 2
HEADER = "qscope.json"
METRICS = "metrics.jsonl"  # a PointLine a line, each series in order of step, a fork's inherited ones too
EPISODES = "episodes.jsonl"  # an EpisodeLine a line, oldest first
BLOBS = "blobs/"  # zstd, each named by its digest

# A target network and two averages of the optimiser are the largest file, so no list of blobs is longer.
_MOST_BLOBS_A_FILE = 4 * 4 * MAX_PARAMETERS // BLOB_BYTES

Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Natural = Annotated[int, Field(ge=0, lt=2**63)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Time = Annotated[
    AwareDatetime, Field(ge=datetime(1970, 1, 1, tzinfo=UTC), le=datetime(9000, 1, 1, tzinfo=UTC))
]


class PointLine(NamedTuple):
    name: Annotated[str, AfterValidator(check_metric_name)]
    step: Steps
    mean: Number | None
    min: Number | None
    max: Number | None
    samples: Annotated[int, Field(ge=1, le=100 * MAX_STEPS)]


class EpisodeLine(NamedTuple):
    step: Steps
    score: Number | None
    length: Annotated[int, Field(ge=1, le=MAX_STEPS)]
    seed: Natural
    moves: str  # base64 of zstd
    checksum: Natural
    rng_state: str | None = None


def check_episode(episode: Episode) -> None:
    """Raises ValueError for one that came from elsewhere, unless it can be stored and its moves unpacked."""
    if not (0 < episode.length <= MAX_STEPS and 0 <= episode.seed < 2**63 and 0 <= episode.checksum < 2**63):
        raise ValueError("an episode's length, seed or checksum is out of range")
    if episode.rng_state is not None and not re.fullmatch(
        r"[0-9a-f]{1,32}(:[0-9a-f]{1,32}){3}", episode.rng_state
    ):
        raise ValueError("an episode's rng_state is not that of a PCG64 generator")
    with suppress(zstandard.ZstdError):
        if (
            not episode.moves
            or zstandard.frame_content_size(episode.moves) == 2 * episode.length <= 2 * 10**8
        ):
            return
    raise ValueError("the moves do not match the length")


class Record(BaseModel):
    """Fields are named as their columns. Unknown ones, from a later release, are skipped."""

    model_config = ConfigDict(from_attributes=True, allow_inf_nan=False)


class RunRecord(Record):
    created_at: Time
    notes: str = Field(max_length=MAX_NOTES_LENGTH)
    tags: list[Label] = Field(max_length=MAX_TAGS)
    config: RunConfig
    provenance: Provenance | None
    parent_name: str | None
    fork_step: Steps | None
    fork_has_replay: bool
    status: Status
    error: str | None
    diverged: bool
    step: Steps
    train_seconds: float
    steps_per_second: float | None
    final_score: float | None
    final_distinct_episodes: Natural | None = None
    watched: Watched | None = None
    # Read only for a watched run whose environment the server does not make.
    environment: Environment | None = None
    actions: list[str] = Field([], max_length=MAX_ACTIONS)


class CheckpointRecord(Record):
    step: Steps
    seconds: float
    created_at: Time
    periodic: bool
    pinned: bool
    rewound: bool = False
    score: float | None
    files: dict[str, Annotated[list[Digest], Field(max_length=_MOST_BLOBS_A_FILE)]] = {}


class EvaluationRecord(Record):
    step: Steps
    purpose: Purpose
    status: Status
    episodes: int = Field(ge=1, le=MAX_EVALUATION_EPISODES)
    seed: Natural
    epsilon: Fraction
    returns: list[float | None]
    mean: float | None
    distinct_episodes: Natural | None = None
    error: str | None


class LogRecord(Record):
    time: Time
    step: Steps
    level: Level
    event: str | None
    text: str


class Header(BaseModel):
    format: int = Field(ge=1, le=FORMAT)
    run: RunRecord
    checkpoints: list[CheckpointRecord]  # rewound pins first, and the newest last
    evaluations: list[EvaluationRecord]
    log: list[LogRecord]

    @model_validator(mode="after")
    def _check_checkpoints(self) -> Self:
        steps = [checkpoint.step for checkpoint in self.checkpoints if not checkpoint.rewound]
        if any(later <= earlier for earlier, later in pairwise([*steps, self.run.step + 1])):
            raise ValueError("its checkpoints are out of order, or later than the run")
        if not all(checkpoint.files.get(WEIGHTS) for checkpoint in self.checkpoints):
            raise ValueError("a checkpoint has no weights")
        return self

    def digests(self) -> list[str]:
        files = (digests for checkpoint in self.checkpoints for digests in checkpoint.files.values())
        return list(dict.fromkeys(digest for digests in files for digest in digests))
