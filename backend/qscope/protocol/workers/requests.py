"""What an inference worker can be asked, each with the type of its answer. Views have their own."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from qscope.config.run import RunConfig
from qscope.protocol.rest.plan import Environment, Gpu, Plan, RegisteredPart
from qscope.protocol.rest.resources import QValues
from qscope.protocol.workers.commands import Policy, WorkerRequest
from qscope.protocol.workers.events import Episode, EvaluationResult

VideoFormat = Literal["mp4", "gif"]
MAX_VIDEO_MOVES = 30_000  # half an hour of Atari is 27,000


@dataclass(frozen=True)
class RecordVideo(WorkerRequest[bytes]):
    """A training episode played again, or a new episode from a seed. Steps count from 0."""

    policy: Policy
    episode: Episode | int
    format: VideoFormat
    start: int = 0
    end: int | None = None


@dataclass(frozen=True)
class ExportOnnx(WorkerRequest[bytes]):
    """It takes seconds in one piece, so it goes to a worker that is used for nothing else."""

    policy: Policy


@dataclass(frozen=True)
class CheckWeights(WorkerRequest[None]):
    """Refuse weights that are not those of the config's network."""

    policy: Policy


@dataclass(frozen=True)
class CheckEpisode(WorkerRequest[bool]):
    """Whether the config's environment repeats an episode that was recorded elsewhere."""

    config: RunConfig
    episode: Episode


@dataclass(frozen=True)
class CheckSb3(WorkerRequest[None]):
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
class ConvertSb3(WorkerRequest[ConvertedModel]):
    """`pickled_policy` comes from outside, so this goes to a worker that is used for nothing else."""

    description: dict[str, Any]
    env: str
    name: str
    pickled_policy: bytes
    cores: int


@dataclass(frozen=True)
class ListEnvironments(WorkerRequest[list[Environment]]):
    pass


@dataclass(frozen=True)
class ExplainUnusableGpu(WorkerRequest[str | None]):
    pass


@dataclass(frozen=True)
class ListParts(WorkerRequest[list[RegisteredPart]]):
    pass


@dataclass(frozen=True)
class ListGpus(WorkerRequest[list[Gpu]]):
    pass


@dataclass(frozen=True)
class DrawThumbnail(WorkerRequest[bytes]):
    """A PNG of the environment."""

    env: str


@dataclass(frozen=True)
class CheckConfig(WorkerRequest[Plan]):
    request: dict[str, Any]
    cores: int  # the most that `threads: auto` may take


@dataclass(frozen=True)
class CheckFork(WorkerRequest[Plan]):
    """Resolve changes to a parent's config, refusing those that its weights do not fit."""

    parent: RunConfig
    step: int
    changes: dict[str, Any]
    cores: int


@dataclass(frozen=True)
class BuildFirstWeights(WorkerRequest[bytes]):
    """The untrained network, as safetensors."""

    config: RunConfig


@dataclass(frozen=True)
class ComputeQValues(WorkerRequest[QValues]):
    policy: Policy
    observations: list[Any]


@dataclass(frozen=True)
class Evaluate(WorkerRequest[EvaluationResult]):
    """Play episodes seeded `seed`, `seed + 1` and so on."""

    policy: Policy
    episodes: int
    seed: int
    epsilon: float
    measure_bias: bool = False  # also compare predicted Q with the return of greedy play
    most_steps: float = math.inf  # an episode that takes more is given up, and the request declined
