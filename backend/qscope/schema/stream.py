"""The messages of a run's websocket."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from qscope.schema.plan import Shape
from qscope.schema.resources import Checkpoint, EpisodeSummary, Run, Series, Status


class FrameHeader(Shape):
    """The JSON in front of each picture."""

    step: int
    """The training step of the weights that are playing."""
    q_values: list[float | None]
    action: int
    explored: bool
    reward: float
    episode_step: int
    """Moves made in this episode before this one."""
    score: float
    """The episode's raw score after this move."""
    td_error: float | None
    """This move's one-step TD error, by the network that is playing."""
    done: bool


def pack_frame(header: FrameHeader, picture: bytes) -> bytes:
    text = header.model_dump_json().encode()
    return len(text).to_bytes(4, "big") + text + picture


class StatusMessage(Shape):
    """Sent first, on every change of status, and about once a second during training."""

    type: Literal["status"] = "status"
    status: Status
    step: int
    run: Run
    speed: float | None
    """The pace that a viewer has set for this view; null when it is the normal one."""
    playback_error: str | None


class MetricsMessage(Shape):
    """New points. With the episodes sent before it, everything up to `step` has now been sent."""

    type: Literal["metrics"] = "metrics"
    step: int
    series: dict[str, Series]


class EpisodeMessage(EpisodeSummary):
    type: Literal["episode"] = "episode"


class CheckpointMessage(Checkpoint):
    """A checkpoint is new, or has been scored. Its evaluation metrics can now be fetched."""

    type: Literal["checkpoint"] = "checkpoint"


class RewindMessage(Shape):
    """The run went back to a checkpoint: forget everything after `step`."""

    type: Literal["rewind"] = "rewind"
    step: int


class PaceRequest(BaseModel):
    """Set the speed as a multiple of the game's own: 0 holds still, and null is the normal pace."""

    type: Literal["pace"]
    speed: float | None = Field(ge=0, le=16)


class StepRequest(BaseModel):
    """Hold still, and make one move."""

    type: Literal["step"]


ServerMessage = Annotated[
    StatusMessage | MetricsMessage | EpisodeMessage | CheckpointMessage | RewindMessage,
    Field(discriminator="type"),
]
ViewerMessage = Annotated[PaceRequest | StepRequest, Field(discriminator="type")]
