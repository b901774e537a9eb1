"""What several views are made of."""

from typing import Annotated, Literal

from pydantic import Field

from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.resources import EpisodeSummary, ReturnDistribution

Number = float | None  # null when it is not finite
Image = Annotated[str, Field(description="A picture, as a data: URL.")]


class Source(ResponseModel):
    """Whose numbers these are."""

    step: int
    checkpoint_id: int | None
    """Null for the trainer's own state, and for a network that has not been saved yet."""


class Sheet(ResponseModel):
    """Small maps in rows, a pixel a number, a pixel apart. Orange is positive, blue negative, zero clear.

    Opacity goes with the square root of the size.
    """

    picture: Image
    shape: list[int]
    """Of the whole tensor. The sheet shows its first `tiles` maps."""
    tiles: int
    columns: int
    scale: Number
    """The size of a value that is drawn in full colour."""


class StateView(ResponseModel):
    """A state, for people."""

    picture: Image
    """Stacked frames side by side, oldest first; or the environment, drawn in that state."""
    frames: int
    """How many frames the picture has."""
    features: dict[str, Number] | None
    """The newest frame's features by name. Null for pixels, and for more than 32 features."""


class InputValue(ResponseModel):
    """One feature of one frame, on its way into the network: given = (observed − mean) × scale."""

    index: int
    """Among the network's inputs, which are the columns of its first layer's weights."""
    name: str
    """Of a one-hot feature, with the category that is 1, such as "state = 5"."""
    age: int
    """Steps since it was observed; above 0 only in a frame stack."""
    observed: Number
    mean: Number
    scale: Number
    given: Number


class NetworkInput(ResponseModel):
    """What the first layer is given, and how that came from the state."""

    sees: str
    """In plain words, what one observation is."""
    size: int
    """How many numbers. A table is given one: its `row`."""
    steps: list[str]
    """What is done to the observations, in order. Empty when they go in as they are."""
    features: list[InputValue]
    """In the order of the inputs; of more than 64, the last. Of a one-hot, only the input that is 1."""
    values: list[Number] | None
    """The inputs themselves, when they are flat; of more than 256, the first."""
    planes: Sheet | None
    """For pixels, each channel of each frame, oldest first."""
    row: int | None
    """Of a table."""


class DistributionStep(ResponseModel):
    """How a distributional head learns from one transition."""

    next: ReturnDistribution
    """Of `next_action` in s′, by the target network."""
    shift: Number
    """The reward; with another rule than Q-learning, whatever gives the moved distribution its y as mean."""
    moved: ReturnDistribution
    """Each value z has become shift + discount × z."""
    projected: ReturnDistribution | None
    """With a categorical head, `moved` shared out among the atoms: the target t."""
    predicted: ReturnDistribution
    """Of the action that was taken. A quantile head's values are in the order of its outputs."""
    predicted_after: ReturnDistribution
    """The same, after the optimiser's step."""
    gradient: list[Number]
    """Of the unweighted loss, by each of that action's outputs. With a categorical head it is a − t."""
    surprise: Number
    """What its priority goes by: the KL divergence, or the quantile loss."""


class Transition(ResponseModel):
    """One (s, a, r, s′) of the replay, and its target y: in Q-learning, reward + discount × next_value."""

    age: int
    """Transitions stored since."""
    state: StateView
    action: int
    reward: Number
    """The discounted sum of up to n_step rewards, as the learner sees them."""
    next_state: StateView
    discount: float
    """γⁿ after n rewards, and 0 when the episode terminated."""
    q_values: list[Number]
    """Q(s, ·) by the online network."""
    illegal: list[int] = Field([])
    next_illegal: list[int] = Field([])
    """The actions that the masks of s and s′ rule out. No max is taken over them."""
    next_q_target: list[Number]
    """Q(s′, ·) by the target network, which scores."""
    next_q_online: list[Number] | None
    """Q(s′, ·) by the online network, which chooses. Only with Double DQN."""
    next_action: int | None
    """The action that the target bootstraps from. Null where a scalar head's rule is not Q-learning."""
    next_value: Number
    """next_q_target[next_action]; null unless the rule is Q-learning."""
    target: Number
    td_error: Number
    """δ = y − Q(s, a)"""
    priority: Number
    """As stored. Null unless the replay is prioritised."""


LayerKind = Literal["input", "dense", "conv", "pool", "table", "other"]


class LayerHeading(ResponseModel):
    name: str
    """As in the per-layer metrics, such as layer_grad_norm.dense1."""
    kind: LayerKind
    description: str
    """Such as "16 filters of 4×4, stride 2"."""
    activation: str | None
    shape: list[int]
    """Of its output: [units], or [channels, height, width]."""


class Histogram(ResponseModel):
    edges: list[float]
    """One more than there are counts."""
    counts: list[int]
    logarithmic: bool = False
    """Whether the edges grow by a constant factor."""


class Contents(ResponseModel):
    size: int
    capacity: int
    terminal: int
    """Transitions after which nothing is bootstrapped."""
    actions: list[int]
    """Transitions with each action."""
    ages: Histogram
    """In transitions stored since."""
    draw_chances: list[float]
    """For each bar of `ages`, the chance that a draw comes from it."""
    rewards: Histogram
    priorities: Histogram | None


Direction = Literal["left", "right", "up", "down"]


Terrain = Literal["floor", "start", "goal", "hazard"]


class Grid(ResponseModel):
    """A grid world's map. Row 0 is at the top."""

    terrain: list[list[Terrain]]
    directions: list[Direction | None]
    """Where each action points; null for one that goes nowhere."""


class EpisodeRecord(EpisodeSummary):
    seed: int
    nearest: Source
    """The checkpoint nearest to this episode, whose Q-values are shown unless another is named."""


class Sample(Transition):
    """A transition of the minibatch."""

    index: int
    weight: Number
    """The importance weight; 1 unless the replay is prioritised."""
    loss: Number
    """Of its TD error or its distribution, before weighting."""
    q_values_after: list[Number]
    """Q(s, ·) after the optimiser's step."""
    distribution: DistributionStep | None = None
    """Null with a scalar head."""
