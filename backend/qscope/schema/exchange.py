"""What a player is asked when work comes in or goes out."""

from dataclasses import dataclass
from typing import Any, Literal

from qscope.schema.commands import Policy, Question, Result
from qscope.schema.events import Episode
from qscope.schema.plan import Plan

VideoFormat = Literal["mp4", "gif"]
MAX_VIDEO_MOVES = 30_000  # half an hour of Atari is 27,000


class ExchangeQuestion(Question[Result]):
    pass


@dataclass(frozen=True)
class RecordVideo(ExchangeQuestion[bytes]):
    """A training episode played again, or a new episode from a seed. Moves count from 0."""

    policy: Policy
    episode: Episode | int
    format: VideoFormat
    start: int = 0
    end: int | None = None


@dataclass(frozen=True)
class CheckWeights(ExchangeQuestion[None]):
    """Refuse weights that are not those of the config's network."""

    policy: Policy


@dataclass(frozen=True)
class CheckSb3(ExchangeQuestion[None]):
    """Refuse a Stable-Baselines3 model by its description alone, before its weights are read."""

    description: dict[str, Any]
    env: str


@dataclass(frozen=True)
class ConvertedModel:
    plan: Plan
    step: int
    weights: bytes  # safetensors
    assumptions: list[str]  # what the file does not record, for the timeline


@dataclass(frozen=True)
class ConvertSb3(ExchangeQuestion[ConvertedModel]):
    """`pickled_policy` is foreign, so this goes to a player that is used for nothing else."""

    description: dict[str, Any]
    env: str
    name: str
    pickled_policy: bytes
    cores: int
