"""What a watched loop and its server tell each other: a trainer's events and commands, as JSON."""

from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from qscope.config.limits import MAX_ACTIONS, MAX_NAME_LENGTH, MAX_STEPS
from qscope.config.section import Count, Label
from qscope.metrics import check_metric_name
from qscope.protocol.overlays import Extra
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.plan import Environment, Provenance
from qscope.protocol.rest.resources import Watched
from qscope.protocol.stream import unpack_frame
from qscope.protocol.workers.events import Checkpointed, Crashed, Ended, Frame, LiveWeights, Log, Progress
from qscope.protocol.workers.manifest import WEIGHTS, Blob

MAX_BODY_BYTES = 128 * 2**20
MAX_WEIGHTS_BYTES = 40 * 2**20  # a checkpoint and live weights, in base64, fit in one body
MAX_FRAME_BYTES = 4 * 2**20
MAX_RECORDS = 5000  # points and episodes in one batch
MAX_LOG_LINES = 20
MAX_METRICS = 256
MAX_BATCHES_PER_SECOND = 100
MAX_LIVE_RUNS = 64
POLL_SECONDS = 3

Key = Annotated[str, StringConstraints(pattern="^[0-9a-f]{32}$")]


class IngestModel(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        ser_json_inf_nan="strings",
    )


class NewWatchedRun(IngestModel):
    key: Key
    """Chosen by the loop, and repeated in each batch, so that no other run can ever get its events."""
    name: Label
    environment: Environment
    actions: list[Annotated[str, Field(max_length=MAX_NAME_LENGTH)]] = Field(
        min_length=1, max_length=MAX_ACTIONS
    )
    provenance: Provenance
    watched: Watched
    settings: dict[str, Any] = {}
    """Those of a run config that the loop is known to have."""
    agent: dict[str, Any] = {}
    """Those that make its environment and its network."""
    weights: bytes | None = Field(None, max_length=MAX_WEIGHTS_BYTES)
    """That network's first weights, as safetensors."""


class EventBatch(IngestModel):
    """One with no events says that the loop's process is still there."""

    key: Key
    number: Count
    """From 1. A batch that is sent again is stored only once."""
    progress: Progress | None = None
    blobs: list[Blob] = Field([], max_length=16)
    checkpoint: Checkpointed | None = None
    log: list[Log] = Field([], max_length=MAX_LOG_LINES)
    end: Ended | Crashed | None = None
    frame: Frame | None = None
    weights: LiveWeights | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.progress:
            _check_progress(self.progress)
        files = self.checkpoint.manifest.files if self.checkpoint else {WEIGHTS: []}
        if files != {WEIGHTS: [blob.digest for blob in self.blobs]}:
            raise ValueError("a checkpoint is one file, its weights, and comes with just that file's blobs")
        if self.checkpoint and (manifest := self.checkpoint.manifest):
            if manifest.state is not None or not self.blobs:
                raise ValueError("a checkpoint holds weights, and nothing else")
            _check_moment(manifest.step, manifest.seconds)
        for data in filter(None, (self.frame.data, self.frame.detailed) if self.frame else ()):
            if len(data) > MAX_FRAME_BYTES:
                raise ValueError(f"a frame may have at most {MAX_FRAME_BYTES:,} bytes")
            unpack_frame(data)
        return self


def _check_moment(step: int, seconds: float) -> None:
    if not (0 <= step <= MAX_STEPS and 0 <= seconds < 1e10):
        raise ValueError("a step or a time is out of range")


def _check_progress(progress: Progress) -> None:
    _check_moment(progress.step, progress.seconds)
    if len(progress.points) + len(progress.episodes) > MAX_RECORDS:
        raise ValueError(f"a batch may have at most {MAX_RECORDS:,} points and episodes")
    for name in {point.name for point in progress.points}:
        try:
            check_metric_name(name)
        except ValueError as error:
            raise ValueError(f"a metric's name {error}") from None
    if not all(0 < point.samples < 2**53 for point in progress.points):
        raise ValueError("a point summarises at least one sample")
    if any(b < a for a, b in pairwise([0, *(point.step for point in progress.points), progress.step])):
        raise ValueError("points come in order of step, up to the batch's own")
    if any(b <= a for a, b in pairwise([0, *(each.step for each in progress.episodes), progress.step + 1])):
        raise ValueError("episodes come in order of step, up to the batch's own, and share none")


class Commands(ResponseModel):
    """What viewers want of a loop. Each reply is the whole state, so a lost one does no harm."""

    version: int = 0
    frames: bool = False
    weights: bool = False
    speed: float | None = None
    """A multiple of the environment's own speed. 0 holds the loop, and null leaves it alone."""
    steps: int = 0
    """How many single steps have been asked for so far."""
    extras: frozenset[Extra] = frozenset()
