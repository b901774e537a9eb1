"""The bodies of the REST API."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import AliasChoices, Field

from qscope.config.experiments.request import ExperimentRequest
from qscope.config.experiments.search import Changes
from qscope.config.run import PresetName, RunConfig
from qscope.config.section import Period
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.plan import Environment, GpuUse, Provenance

Status = Literal["queued", "running", "paused", "stopped", "completed", "failed"]
Activity = Literal["held", "slowed", "pausing", "stopping", "scoring"]
Level = Literal["info", "warning", "error"]
Purpose = Literal["requested", "periodic", "final"]
Order = Literal["asc", "desc"]
Item = TypeVar("Item")


class Page(ResponseModel, Generic[Item]):
    items: list[Item]
    total: int


class Lineage(ResponseModel):
    run_id: int | None
    """Null when the parent is not on this server: it was deleted, or this run was imported."""
    name: str
    step: int
    with_replay: bool


MAX_CONFIG_KEYS = 200
MAX_CONFIG_TEXT = 1000
_Text = Annotated[str, Field(max_length=MAX_CONFIG_TEXT)]


class Watched(ResponseModel):
    """What is known of a loop that trains in a user's own process."""

    config: dict[_Text, _Text] = Field({}, max_length=MAX_CONFIG_KEYS)
    """What was passed to `watch`, as text."""
    known: list[Annotated[str, Field(pattern=r"^[a-z_.]{1,40}$")]] = Field([], max_length=MAX_CONFIG_KEYS)
    """The settings of the run's config that are the loop's own. The rest only say how a fork would train."""
    total_steps: Period | None = None
    """Null while it is not known how long the loop is."""
    has_network: bool = False
    has_checkpoints: bool = False
    """Whether the server can make its environment and express its network."""
    lacks: _Text | None = None
    """Why it cannot."""
    has_replays: bool = False
    """Whether its episodes are recorded so that the server can play them again."""
    env_differs: bool = False
    """The server's environment, which plays and scores the checkpoints, is not quite the loop's."""


class Trial(ResponseModel):
    """A run's place in a search."""

    number: int
    """From 1."""
    changes: Changes
    """To the experiment's base, by dotted path."""
    returns: list[float | None] = Field([])
    """Its mean training score at each rung that it has passed. Null where there was none to judge it by."""


class Run(ResponseModel):
    id: int
    name: str
    status: Status
    activity: Activity | None = None
    """Why a `running` run is not training at full speed: a viewer has held or slowed its trainer, it is
    saving itself to pause or stop, or it has finished training and awaits its final score."""
    step: int
    config: RunConfig
    actions: list[str]
    error: str | None
    diverged: bool
    notes: str
    tags: list[str]
    environment: Environment
    created_at: datetime
    train_seconds: float
    steps_per_second: float | None
    """The speed last measured. Null while `activity` is set."""
    recent_return: float | None
    """The mean score of the latest training episodes."""
    final_score: float | None
    final_episodes: int
    """How many episodes the final score is the mean of."""
    final_distinct_episodes: int | None = None
    """How many of those differ from each other. Null where they were not counted."""
    normalized_score: float | None
    """The final score on Atari, where random play is 0 and the human is 1."""
    best_checkpoint_id: int | None
    parent: Lineage | None
    experiment_id: int | None
    variant: str | None
    trial: Trial | None = None
    pruned: bool = False
    """A search stopped it early, and kept only its last weights."""
    queue_position: int | None
    waiting_for: str | None
    """Why a queued run has not started."""
    size_bytes: int
    provenance: Provenance | None
    watched: Watched | None = None
    """Null unless the run is a user's own loop."""

    @property
    def shown_total(self) -> str:
        total = self.watched.total_steps if self.watched else self.config.total_steps
        return f"{total:,}" if total else "?"

    @property
    def shown_status(self) -> str:
        return "pruned" if self.pruned else self.activity or self.status

    def with_activity(self, activity: Activity | None) -> "Run":
        return self.model_copy(update={"activity": activity, "steps_per_second": None}) if activity else self


class Series(ResponseModel):
    """Each point summarises a window, and sits at its last step. Null marks a non-finite value."""

    step: list[int]
    mean: list[float | None]
    min: list[float | None]
    max: list[float | None]


class EpisodeSummary(ResponseModel):
    index: int
    step: int
    score: float | None = Field(
        serialization_alias="return", validation_alias=AliasChoices("score", "return")
    )
    length: int


class Checkpoint(ResponseModel):
    id: int
    run_id: int
    step: int
    created_at: datetime
    full: bool
    """It holds the optimiser and the replay as well as the weights."""
    pinned: bool
    rewound: bool = False
    """A pinned checkpoint from steps that the run has since gone back over. It is kept as it was, and is
    neither the best nor the newest."""
    best: bool
    score: float | None
    """The mean of its periodic evaluation."""
    normalized_score: float | None
    size_bytes: int


class Evaluation(ResponseModel):
    id: int
    checkpoint_id: int | None
    step: int
    purpose: Purpose
    status: Status
    episodes: int
    distinct_episodes: int | None = None
    """Episodes with the same observations and rewards count once. Null where they were not counted."""
    seed: int
    epsilon: float
    returns: list[float | None]
    mean: float | None
    normalized_score: float | None
    error: str | None


class LogEntry(ResponseModel):
    """A line of a run's log. Those with an `event` make up its timeline."""

    id: int
    time: datetime
    step: int
    level: Level
    event: str | None
    """Such as created, started, paused, crashed, resumed, extended or completed."""
    text: str


class ReturnDistribution(ResponseModel):
    """The discounted returns that could follow an action, and the chance of each. Its mean is Q."""

    values: list[float | None]
    probabilities: list[float | None]


class QValues(ResponseModel):
    q_values: list[list[float | None]]
    """For each observation, the value of each action."""
    distributions: list[list[ReturnDistribution]] | None = None
    """For each observation and action, with values in rising order. Null with a scalar head."""


class SearchState(ResponseModel):
    status: Literal["searching", "paused", "stopped", "finished"] = "searching"
    """`finished` once the trials are over. The runs on fresh seeds come after that."""
    started: int = 0
    """How many trials have been made, deleted ones included."""
    trials: int
    """How many there can be."""
    minutes: float | None
    seconds: float = 0
    """Spent of `minutes`."""
    winner: Trial | None = None
    error: str | None = None
    """Why it ended early."""


class ExperimentHeading(ResponseModel):
    id: int
    name: str
    created_at: datetime
    variants: list[str]
    seeds: list[int]
    lesson: str | None
    """The id of the lesson that started it."""
    statuses: dict[Status, int]
    """How many of its runs have each status."""
    search: SearchState | None = None


class Experiment(ExperimentHeading):
    request: ExperimentRequest
    runs: list[Run]

    @property
    def comparison(self) -> ExperimentRequest:
        """What is run on its seeds. For a search, that is the winner against the start."""
        winner = self.search and self.search.winner
        return self.request.against(winner.changes) if winner else self.request


class Health(ResponseModel):
    status: Literal["ok"] = "ok"


class Preset(ResponseModel):
    name: PresetName
    description: str


class System(ResponseModel):
    version: str
    read_only: bool
    """Whether the caller holds the audience's token."""
    cores: int
    cpu_percent: float
    memory_bytes: int
    memory_used_bytes: int
    disk_free_bytes: int | None
    gpus: list[GpuUse]
    gpu_problem: str | None
    """Why runs use the CPU although the machine has an NVIDIA GPU."""
    running: int
    queued: int


class AudienceLink(ResponseModel):
    token: str | None
    """Null while there is no link."""
