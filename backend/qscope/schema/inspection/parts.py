"""What several views are made of."""

from typing import Annotated

from pydantic import Field

from qscope.schema.shape import Shape

Number = float | None  # null when it is not finite
Image = Annotated[str, Field(description="A picture, as a data: URL.")]


class InapplicableError(Exception):
    """The view makes no sense for this run, or not yet. The API answers 409, with the reason."""


class Source(Shape):
    """Whose numbers these are."""

    step: int
    checkpoint_id: int | None
    """Null for the trainer's own state, and for a network that has not been saved yet."""


class Sheet(Shape):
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


class StateView(Shape):
    """A state, for people."""

    picture: Image
    """Stacked frames side by side, oldest first; or the environment, drawn in that state."""
    frames: int
    """How many frames the picture has."""
    features: dict[str, Number] | None
    """The newest frame's features by name. Null for pixels, and for more than 32 features."""


class InputValue(Shape):
    """One feature of one frame, on its way into the network: given = (observed − mean) × scale."""

    index: int
    """Among the network's inputs, which are the columns of its first layer's weights."""
    name: str
    """Of a one-hot feature, with the category that is 1, such as "state = 5"."""
    age: int
    """Moves since it was observed; above 0 only in a frame stack."""
    observed: Number
    mean: Number
    scale: Number
    given: Number


class NetworkInput(Shape):
    """What the first layer is given, and how that came from the state."""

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


class Transition(Shape):
    """One (s, a, r, s′) of the replay, and its target: y = reward + discount × next_value."""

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
    next_q_target: list[Number]
    """Q(s′, ·) by the target network, which scores."""
    next_q_online: list[Number] | None
    """Q(s′, ·) by the online network, which chooses. Only with Double DQN."""
    next_action: int
    next_value: Number
    """next_q_target[next_action]"""
    target: Number
    td_error: Number
    """δ = y − Q(s, a)"""
    priority: Number
    """As stored. Null unless the replay is prioritised."""
