"""What can be shown over or beside one step of an episode."""

from typing import Literal

from pydantic import Field

from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import Image, NetworkInput, Number, Sheet, StateView
from qscope.protocol.rest.resources import ReturnDistribution

Extra = Literal["saliency", "sees", "activations", "position", "ahead"]


class Saliency(ResponseModel):
    """What the greedy action owes its lead to. The lead is its Q-value less the mean of the others."""

    action: int
    lead: Number
    overlay: Image | None
    """For pixels: a translucent map, to be stretched over the whole picture."""
    background: Image | None = None
    """What the agent sees. Where this is given, the overlay belongs over it, and not over the picture."""
    features: dict[str, Number] | None
    """For features: how much of the lead goes when that one is put at rest. At most the 16 largest."""
    unavailable: str | None
    """Why there is neither."""


class LayerActivity(ResponseModel):
    name: str
    values: list[Number] | None
    """The outputs of a flat layer; the first 256 of a wider one."""
    maps: Sheet | None
    """The feature maps of a layer whose output is an image."""
    active: float
    """The share of outputs that are not zero."""


class Ahead(ResponseModel):
    """The state after this step, which is what a person at the controls needs to see."""

    picture: Image
    q_values: list[Number]
    illegal: list[int] = Field([])
    """The actions that the environment's mask rules out. Their Q-values are null."""
    distributions: list[ReturnDistribution | None] | None = None
    """As in a frame's header."""
    ending: Image | None
    """When this step ended the episode, its last picture. `picture` is then the next episode's first."""


class Extras(ResponseModel):
    """Each is null unless it was asked for. All but `ahead` belong to the state before the step."""

    saliency: Saliency | None = None
    sees: StateView | None = None
    input: NetworkInput | None = None
    """It comes with `sees`."""
    activations: list[LayerActivity] | None = None
    """In the order of the network's layers."""
    position: list[Number] | None = None
    """Along each of the value map's dimensions. Null where there is no map."""
    ahead: Ahead | None = None


class Rating(ResponseModel):
    """What the agent thinks of a person's action."""

    regret: Number
    """max Q less the Q-value of the action: 0 when the agent would have done the same."""
    rank: int
    """1 for the agent's first choice."""
    moves: int
    """The person's actions in this episode so far."""
    agreed: int
    """How many of those had rank 1."""
