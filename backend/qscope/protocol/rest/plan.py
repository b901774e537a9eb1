"""What is known about a run before it starts."""

from typing import Any, Literal

from pydantic import Field

from qscope.config.run import RunConfig
from qscope.protocol.response_model import ResponseModel
from qscope.registry import PartKind


class PublishedCurve(ResponseModel):
    steps: list[int]
    scores: list[float]
    """The mean training score over the million frames, or 250,000 steps, that lead up to each step."""


class ReferenceScores(ResponseModel):
    """Published scores of an Atari game. `random` and `human` are the 0 and 1 of normalised scores."""

    random: float
    human: float
    published: dict[str, float] = Field({})
    """Those that were got under the run's protocol, by player, such as "human" or "DQN (2015)"."""
    curves: dict[str, PublishedCurve] = Field({})
    """How some of those players got there. Only a run or its plan has them."""

    def human_normalized(self, score: float) -> float:
        return (score - self.random) / (self.human - self.random)


class Environment(ResponseModel):
    id: str
    title: str
    family: Literal["classic_control", "toy_text", "box2d", "atari", "lesson", "custom"]
    description: str = ""
    solved_score: float | None = None
    reference: ReferenceScores | None = None
    unavailable: str | None = None
    """Why it cannot run here, with the command that installs what is missing."""


CostPart = Literal[
    "libraries", "replay", "network", "batch", "environments", "checkpoints", "metrics", "episodes"
]


class Costs(ResponseModel):
    """Estimates in bytes, by what takes them."""

    memory: dict[CostPart, int]
    gpu_memory: dict[CostPart, int]
    disk: dict[CostPart, int]


class Plan(ResponseModel):
    """A request, checked and fully resolved, with what it will cost."""

    config: RunConfig
    environment: Environment
    actions: list[str]
    """The label of each Q-value."""
    sees: str = ""
    """In plain words, what the agent is given at each step."""
    does: str = ""
    """And what it can do."""
    parameters: int
    memory_bytes: int
    gpu_memory_bytes: int
    disk_bytes: int
    costs: Costs = Costs(memory={}, gpu_memory={}, disk={})
    """What those three totals are made of."""


class RegisteredPart(ResponseModel):
    """A rule, loss, way to explore or network that --import has registered."""

    kind: PartKind
    name: str
    description: str
    """The first paragraph of its docstring."""
    settings: dict[str, Any]
    """The JSON Schema of its `kwargs`."""


class ScheduledValues(ResponseModel):
    learning_rate: float
    exploration: float
    """ε, or the softmax temperature; 0 with noisy layers."""


class Gpu(ResponseModel):
    device: str
    name: str
    memory_bytes: int
    uuid: str = ""
    """The driver's name for the GPU, which holds in every process."""


class GpuUse(Gpu):
    """By every program on the machine. Null where the driver does not say."""

    busy_percent: float | None = None
    memory_used_bytes: int | None = None


class Provenance(ResponseModel):
    """What a run's result depends on besides its config."""

    versions: dict[str, str]
    hardware: str
    imported_code: str | None
    """A hash of the code given to --import."""
