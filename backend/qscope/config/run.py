"""A run's settings. Every period and schedule counts agent steps, summed over all environments."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from qscope.config.environment import (
    ActionsConfig,
    AtariConfig,
    ObservationConfig,
    StateObservation,
    WrapperConfig,
)
from qscope.config.heads import HeadConfig, ScalarHead
from qscope.config.limits import MAX_EVALUATION_EPISODES, MAX_NAME_LENGTH, MAX_SEED, MAX_THREADS
from qscope.config.methods import (
    Adam,
    CustomPart,
    EpsilonGreedy,
    ExplorationConfig,
    HardTarget,
    LossConfig,
    OptimizerConfig,
    QLearning,
    ReplayConfig,
    RuleConfig,
    TargetConfig,
    UniformReplay,
)
from qscope.config.networks import MlpNetwork, NetworkConfig
from qscope.config.section import Fraction, Period, Section, Steps
from qscope.registry import PARTS, PartKind

PresetName = Literal[
    "quick", "plain", "dqn-2015", "double-dqn-2016", "per-2016", "c51", "qr-dqn", "rainbow", "der"
]


class EvaluationConfig(Section):
    """How periodic checkpoints are scored, in another process and on environments of their own."""

    episodes: int = Field(10, ge=0, le=MAX_EVALUATION_EPISODES)
    """Episodes played by each periodic checkpoint; 0 turns periodic evaluation off."""
    epsilon: Fraction = 0.0
    """ε during evaluation, and for the final score."""


class CheckpointConfig(Section):
    """When a run is saved."""

    every: Period | None = None
    """Steps between saved weights. Null means a twentieth of total_steps, and on Atari at least 5,000."""
    recovery_seconds: float = Field(60, ge=0.1, le=86_400)
    """Seconds between full snapshots: the most work that a crash can cost."""


class RunConfig(Section):
    """Only `env` is required: given values are merged over the preset, key by key."""

    env: str = Field(max_length=MAX_NAME_LENGTH)
    """A registered Gymnasium id, such as CartPole-v1 or ALE/Pong-v5."""
    env_kwargs: dict[str, JsonValue] = Field({})
    """Keyword arguments for the environment. Atari games take mode and difficulty. Text such as (4, 2) is
    a tuple."""
    wrappers: list[WrapperConfig] = Field([], max_length=32)
    """Gymnasium wrappers around the environment, innermost first, each as {name, kwargs}."""
    preset: PresetName = "quick"
    """Where the other settings start from."""
    name: str = Field("", max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f]*$")
    """A label for people. Empty makes one from the environment, preset and seed."""
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Fixes the first weights, the episodes, exploration and sampling."""
    total_steps: Period = 50_000
    """Agent steps to train for."""
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d{1,3})?)$")
    """auto, cpu, cuda, cuda:N or mps. Auto takes CUDA when there is a GPU."""
    precision: Literal["auto", "float32", "bfloat16"] = "float32"
    """Number format of a CNN's hidden layers. Auto takes bfloat16 where the hardware has it."""
    threads: Literal["auto"] | Annotated[int, Field(ge=1, le=MAX_THREADS)] = "auto"
    """CPU threads for the network. Auto is 1, but for large CNNs outside experiments."""
    num_envs: int = Field(1, ge=1, le=256)
    """Copies of the environment, played in turn."""
    env_processes: Literal["auto"] | Annotated[int, Field(ge=0, le=MAX_THREADS)] = "auto"
    """Further processes that step the environments while the network learns. They change only the speed.
    Auto uses spare cores for several Atari games or slow environments."""
    max_episode_steps: Period | None = None
    """Steps after which an episode is cut off. Null takes the environment's limit, or else one well above
    the length of a trial episode. Atari games use atari.max_frames."""
    gamma: Fraction = 0.99
    """The discount: how much a reward one step later is worth."""
    n_step: int = Field(1, ge=1, le=100)
    """Real rewards summed before the target bootstraps."""
    final_n_step: int | None = Field(None, ge=1, le=100)
    """A larger n_step falls to this. Long returns spread news quickly, and short ones have less noise."""
    n_step_decay_steps: Period = 100_000
    """Steps over which it falls, in a straight line."""
    double: bool = False
    """Double DQN: the online network picks the next action, and the target network scores it."""
    loss: LossConfig = "huber"
    """MSE is δ². Huber is ½δ² up to |δ| = 1 and linear beyond, which tames large errors.
    For your own, give {kind: custom, name, kwargs}. A distributional head has a loss of its own."""
    batch_size: int = Field(64, ge=1, le=16_384)
    """Transitions in each update."""
    learning_starts: Steps = 1000
    """Steps of experience gathered before the first update."""
    train_every: Period = 4
    """Steps between rounds of updates."""
    gradient_steps: int = Field(1, ge=1, le=10_000)
    """Updates in each round."""
    max_grad_norm: float | None = Field(None, ge=1e-30, le=1e30)
    """A longer gradient is scaled down to this length. Null turns clipping off."""
    metrics_every: Period | None = None
    """Steps that each metric point summarises. Null aims at about a thousand points."""
    rule: RuleConfig = QLearning()
    """How a transition's target y is worked out."""
    network: NetworkConfig = MlpNetwork()
    """What approximates Q."""
    head: HeadConfig = ScalarHead()
    """What is learned about each action: its expected return, or the whole distribution of returns."""
    optimizer: OptimizerConfig = Adam()
    """How a gradient becomes a change of weights."""
    replay: ReplayConfig = UniformReplay()
    """Which past transitions each update learns from."""
    target: TargetConfig = HardTarget()
    """Which network scores the next state."""
    exploration: ExplorationConfig = EpsilonGreedy()
    """How the agent tries actions that it does not yet rate best."""
    observation: ObservationConfig = StateObservation()
    """What the agent sees."""
    actions: ActionsConfig = ActionsConfig()
    """What the agent can do."""
    atari: AtariConfig | None = None
    """The Atari protocol; null for other environments."""
    evaluation: EvaluationConfig = EvaluationConfig()
    """How checkpoints are scored."""
    checkpoint: CheckpointConfig = CheckpointConfig()
    """When the run is saved."""

    def custom_parts(self) -> dict[PartKind, CustomPart]:
        """The sections that name a part of the user's own."""
        return {kind: section for kind in PARTS if isinstance(section := getattr(self, kind), CustomPart)}
