"""The sections that choose a learning method: rule, loss, optimiser, replay, target and exploration."""

from typing import Annotated, Literal

from pydantic import Discriminator, Field, JsonValue, Tag

from qscope.config.limits import MAX_NAME_LENGTH, MAX_REPLAY_CAPACITY
from qscope.config.section import Fraction, Period, Section, Steps


class CustomPart(Section):
    kind: Literal["custom"] = "custom"
    name: str = Field(max_length=MAX_NAME_LENGTH)
    """The name that it was registered under."""
    kwargs: dict[str, JsonValue] = Field({})
    """Its own settings, which are checked against its signature."""


class QLearning(Section):
    """y = r + γ·max Q(s′, ·), or Double DQN's target where `double` is true."""

    kind: Literal["q_learning"] = "q_learning"


class Munchausen(Section):
    """Soft Q-learning with the log-policy added to the reward (Vieillard et al. 2020); ignores `double`."""

    kind: Literal["munchausen"] = "munchausen"
    tau: float = Field(0.03, ge=1e-6, le=1e6)
    """The temperature of the softmax policy, in the rewards' units."""
    alpha: Fraction = 0.9
    """The weight of the log-policy in the reward."""


class CustomRule(CustomPart):
    """A rule of your own, registered by a file given to --import. It takes no notice of `double`."""


class CustomLoss(CustomPart):
    """A loss of your own, registered by a file given to --import."""


class LearningRate(Section):
    lr: float = Field(1e-3, gt=0, le=1e6)
    """The learning rate at the start."""
    schedule: Literal["constant", "linear", "inverse"] = "constant"
    """How the rate falls: not at all, in a straight line, or as 1/t."""
    decay_steps: Period | None = None
    """Steps over which the rate falls to its final fraction. Null means the run's total_steps."""
    delay: Steps = 0
    """Steps spent at lr before it begins to fall."""
    final_fraction: float = Field(0.02, gt=0, le=1)
    """The share of lr left after decay_steps. Linear stays there; 1/t goes on falling."""


class Sgd(LearningRate):
    """Plain gradient descent: W ← W − lr·∂L/∂W."""

    kind: Literal["sgd"] = "sgd"


class RmsProp(LearningRate):
    """RMSProp as the DQN papers ran it, with the epsilon inside the square root."""

    kind: Literal["rmsprop"] = "rmsprop"
    decay: float = Field(0.95, ge=0, lt=1)
    """How slowly the running averages of the gradient forget."""
    centered: bool = True
    """Divide by the gradient's deviation, not its root mean square."""
    root_eps: float = Field(0.01 / 32**2, gt=0, le=1)
    """Added inside the square root."""


class Adam(LearningRate):
    """Adam (Kingma and Ba 2015)."""

    kind: Literal["adam"] = "adam"
    beta1: float = Field(0.9, ge=0, lt=1)
    """How slowly the average gradient forgets."""
    beta2: float = Field(0.999, ge=0, lt=1)
    """How slowly the average squared gradient forgets."""
    eps: float = Field(1e-8, gt=0, le=1)
    """Added to the denominator, outside the square root."""


class NoReplay(Section):
    """Learn from the newest batch_size transitions, in order."""

    kind: Literal["none"] = "none"


class UniformReplay(Section):
    """Keep the newest transitions, and draw them with equal chance."""

    kind: Literal["uniform"] = "uniform"
    capacity: int = Field(100_000, ge=1, le=MAX_REPLAY_CAPACITY)
    """Transitions kept. The oldest leave first."""


class PrioritizedReplay(UniformReplay):
    """Draw transitions by their last error: |δ|, or a distribution's loss (Schaul et al. 2016)."""

    kind: Literal["prioritized"] = "prioritized"  # type: ignore[assignment]
    alpha: Fraction = 0.6
    """How strongly the error counts: priority is (error + eps)^alpha, and 0 is uniform."""
    beta: Fraction = 0.4
    """Strength of the importance-sampling correction at the start. It rises to 1."""
    beta_steps: Period | None = None
    """Steps over which beta rises to 1. Null means the run's total_steps."""
    beta_delay: Steps = 0
    """Steps spent at beta before it begins to rise."""
    eps: float = Field(1e-6, gt=0, le=1)
    """Keeps a transition with no error drawable."""


class NoTarget(Section):
    """Bootstrap from the very network that is being trained."""

    kind: Literal["none"] = "none"


class HardTarget(Section):
    """Bootstrap from a frozen copy that is replaced now and then."""

    kind: Literal["hard"] = "hard"
    every: Period = 500
    """Steps between copies."""


class SoftTarget(Section):
    """Bootstrap from a copy that trails the online network."""

    kind: Literal["soft"] = "soft"
    tau: float = Field(0.005, gt=0, le=1)
    """The share of the gap closed after each update."""


class Exploration(Section):
    repeat: int = Field(1, ge=1, le=10_000)
    """Steps that share one random draw. Holding a random action goes further than dithering does."""
    hold: int = Field(1, ge=1, le=1_000_000)
    """An exploratory action is kept for n steps, with P(n) ∝ 1/n² for n up to this (Dabney et al. 2021)."""


class ExplorationSchedule(Exploration):
    steps: Steps = 10_000
    """Steps over which exploration falls from start to end, in a straight line."""
    delay: Steps = 0
    """Steps spent at the start value before it begins to fall."""
    patience: Period | None = None
    """After this many steps in a row with a reward of 0, go back to the start value until a reward comes."""


class EpsilonGreedy(ExplorationSchedule):
    """Take a random action with probability ε, else the best one."""

    kind: Literal["epsilon_greedy"] = "epsilon_greedy"
    start: Fraction = 1.0
    """ε at first."""
    end: Fraction = 0.05
    """ε in the end."""


class Softmax(ExplorationSchedule):
    """Boltzmann exploration: draw actions in proportion to exp(Q / temperature)."""

    kind: Literal["softmax"] = "softmax"
    start: float = Field(1.0, ge=0, le=1e6)
    """The temperature at first."""
    end: float = Field(0.05, ge=0, le=1e6)
    """The temperature in the end; 0 is greedy."""


class Noisy(Exploration):
    """Act greedily, with noise on the dense layers' weights whose size is learned (Fortunato et al. 2018)."""

    kind: Literal["noisy"] = "noisy"
    sigma: float = Field(0.5, gt=0, le=100)
    """The noise's size at first, over the square root of a layer's inputs."""


class CustomExploration(ExplorationSchedule, CustomPart):
    """A way to explore of your own, registered by a file given to --import."""

    start: float = Field(1.0, ge=0, le=1e6)
    """The level that it is given at first, to use as it likes."""
    end: float = Field(0.05, ge=0, le=1e6)
    """The level in the end."""


LossConfig = Annotated[
    Annotated[Literal["huber", "mse"], Tag("built in")] | Annotated[CustomLoss, Tag("custom")],
    Discriminator(lambda given: "custom" if isinstance(given, dict | CustomLoss) else "built in"),
]
RuleConfig = Annotated[QLearning | Munchausen | CustomRule, Field(discriminator="kind")]
OptimizerConfig = Annotated[Adam | RmsProp | Sgd, Field(discriminator="kind")]
ReplayConfig = Annotated[UniformReplay | PrioritizedReplay | NoReplay, Field(discriminator="kind")]
TargetConfig = Annotated[HardTarget | SoftTarget | NoTarget, Field(discriminator="kind")]
ExplorationConfig = Annotated[
    EpsilonGreedy | Softmax | Noisy | CustomExploration, Field(discriminator="kind")
]
