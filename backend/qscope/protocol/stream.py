"""The messages of a run's websocket."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, Field

from qscope.config.limits import MAX_ACTIONS, MAX_STEPS
from qscope.protocol.overlays import Extra, Extras, Rating
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import Image
from qscope.protocol.rest.resources import Checkpoint, EpisodeSummary, ReturnDistribution, Run, Series, Status


class FrameHeader(ResponseModel):
    """The JSON in front of each picture."""

    step: int
    """The training step of the weights that are playing."""
    q_values: list[float | None]
    illegal: list[int] = Field([])
    """The actions that the environment's mask rules out. Their Q-values are null."""
    distributions: list[ReturnDistribution | None] | None = None
    """With a distributional head, of each of the 18 best legal actions; rounded, and in at most 64 values."""
    action: int
    explored: bool
    reward: float
    episode_step: int
    """Steps taken in this episode before this one."""
    score: float
    """The episode's raw score after this step."""
    td_error: float | None
    """This step's one-step TD error, by the network that is playing."""
    done: bool
    ending: Image | None = None
    """When `done`, the picture after this step: the episode's last state. Null in the train view."""
    rating: Rating | None = None
    """Only for a person's action."""
    extras: Extras | None = None
    """Only for a viewer who asked for some."""


def pack_frame(header: FrameHeader, picture: bytes) -> bytes:
    text = header.model_dump_json().encode()
    return len(text).to_bytes(4, "big") + text + picture


def unpack_frame(data: bytes) -> tuple[FrameHeader, bytes]:
    end = 4 + int.from_bytes(data[:4], "big")
    return FrameHeader.model_validate_json(data[4:end]), data[end:]


class StatusMessage(ResponseModel):
    """Sent first, on every change of status, and about once a second during training."""

    type: Literal["status"] = "status"
    status: Status
    step: int
    run: Run
    speed: float | None
    """The pace that a viewer has set for this view; null when it is the normal one."""
    playback_error: str | None


class MetricsMessage(ResponseModel):
    """New points. With the episodes sent before it, everything up to `step` has now been sent."""

    type: Literal["metrics"] = "metrics"
    step: int
    series: dict[str, Series]


class EpisodeMessage(EpisodeSummary):
    type: Literal["episode"] = "episode"


class CheckpointMessage(Checkpoint):
    """A checkpoint is new, or has been scored. Its evaluation metrics can now be fetched."""

    type: Literal["checkpoint"] = "checkpoint"


class RewindMessage(ResponseModel):
    """The run went back to a checkpoint: forget everything after `step`."""

    type: Literal["rewind"] = "rewind"
    step: int


MAX_SPEED = 16
Action = Annotated[int, Field(ge=0, lt=MAX_ACTIONS)]


class PaceRequest(BaseModel):
    """Set the speed as a multiple of the environment's own: 0 holds still, and null is the normal pace."""

    type: Literal["pace"]
    speed: float | None = Field(ge=0, le=MAX_SPEED)


class StepRequest(BaseModel):
    """Hold still, and take one step."""

    speed: ClassVar[float] = 0
    type: Literal["step"]
    action: Action | None = None
    """In `play`, take this action in the agent's place."""


class SteerRequest(BaseModel):
    """In `play`, take this action at every step from now on. Null hands control back to the agent."""

    type: Literal["steer"]
    action: Action | None


class SeekRequest(BaseModel):
    """Go to a step of the episode, and send its frame even if held still."""

    type: Literal["seek"]
    move: int = Field(ge=0, le=MAX_STEPS)


class ShowRequest(BaseModel):
    """Choose the extras that come with each frame. An episode that is held still sends its frame again."""

    type: Literal["show"]
    extras: frozenset[Extra]


ServerMessage = Annotated[
    StatusMessage | MetricsMessage | EpisodeMessage | CheckpointMessage | RewindMessage,
    Field(discriminator="type"),
]
ViewerRequest = PaceRequest | StepRequest | SteerRequest | SeekRequest | ShowRequest
ViewerMessage = Annotated[ViewerRequest, Field(discriminator="type")]
