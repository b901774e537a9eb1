"""One move of a game, and what can be shown beside it."""

from typing import Literal

from qscope.schema.inspection.parts import Image, NetworkInput, Number, Sheet, StateView
from qscope.schema.shape import Shape

Extra = Literal["saliency", "sees", "activations", "position", "ahead"]


class Saliency(Shape):
    """What the greedy action owes its lead to. The lead is its Q-value less the mean of the others."""

    action: int
    lead: Number
    overlay: Image | None
    """For pixels: a translucent map, to be stretched over the whole picture of the game."""
    features: dict[str, Number] | None
    """For features: how much of the lead goes when that one is put at rest. At most the 16 largest."""
    unavailable: str | None
    """Why there is neither."""


class LayerActivity(Shape):
    name: str
    values: list[Number] | None
    """The outputs of a flat layer; the first 256 of a wider one."""
    maps: Sheet | None
    """The feature maps of a layer whose output is an image."""
    active: float
    """The share of outputs that are not zero."""


class Ahead(Shape):
    """Where the next move will be made from. It is what a person at the controls needs to see."""

    picture: Image
    q_values: list[Number]
    ending: Image | None
    """When this move ended the game, its last picture. `picture` is then the next game's first."""


class Extras(Shape):
    """Each is null unless it was asked for. All but `ahead` belong to the state before the move."""

    saliency: Saliency | None = None
    sees: StateView | None = None
    input: NetworkInput | None = None
    """It comes with `sees`."""
    activations: list[LayerActivity] | None = None
    """In the order of the network's layers."""
    position: list[Number] | None = None
    """Along each of the value map's dimensions. Null where there is no map."""
    ahead: Ahead | None = None


class Rating(Shape):
    """What the agent thinks of a person's move."""

    regret: Number
    """max Q less the Q-value of the move: 0 when the agent would have done the same."""
    rank: int
    """1 for the agent's first choice."""
    moves: int
    """The person's moves in this game so far."""
    agreed: int
    """How many of those had rank 1."""
