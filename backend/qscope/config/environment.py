"""The sections that say how an environment meets the agent: wrappers, observations and actions."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from qscope.config.limits import MAX_ACTIONS, MAX_NAME_LENGTH
from qscope.config.section import Fraction, Section


class WrapperConfig(Section):
    name: str = Field(max_length=MAX_NAME_LENGTH)
    """A class of gymnasium.wrappers, or of a module that --import has loaded."""
    kwargs: dict[str, JsonValue] = Field({})
    """Its arguments, after the environment."""


class ActionsConfig(Section):
    """The agent chooses one action from a list, which joins the parts of any other action space."""

    bins: int = Field(5, ge=2, le=MAX_ACTIONS)
    """Evenly spaced values for each dimension of a continuous action, from its low to its high bound."""
    masks: bool = False
    """Choose only among the actions that the environment says are legal. Presets turn it on where there is
    an action_mask in the info or the observation, or an action_masks() method."""


class StateObservation(Section):
    """The environment's own features, with discrete ones one-hot. On Atari, the console's RAM."""

    kind: Literal["state"] = "state"
    frame_stack: int = Field(1, ge=1, le=64)
    """How many of the latest observations the agent sees at once. One picture shows no velocity."""
    normalize: bool = False
    """Centre and scale the input by the statistics of the warm-up, which are kept with the weights."""
    leave_out: list[str] = Field([], max_length=256)
    """Keys of a Dict observation that the agent is not given. Presets leave out those that hold text."""


class PixelObservation(StateObservation):
    """The screen, resized to a square."""

    kind: Literal["pixels"] = "pixels"  # type: ignore[assignment]
    size: int = Field(84, ge=1, le=512)
    """Side of the resized frame, in pixels."""
    crop_top: float = Field(0, ge=0, le=0.45)
    """The share of the screen's height cut off above, before resizing. Each new digit of a scoreboard
    there makes familiar play look new."""
    crop_bottom: float = Field(0, ge=0, le=0.45)
    """The share cut off below."""
    grayscale: bool = True
    """Drop colour, which makes frames a third of the size."""
    differences: bool = False
    """Give the network the changes from frame to frame, beside a dimmed newest frame. It is the same
    information, but a small ball is no longer drowned out by scenery that changes slowly."""


class ImageObservation(StateObservation):
    """The environment's own picture or grid, with all its channels. Other parts of a Dict come beside it."""

    kind: Literal["image"] = "image"  # type: ignore[assignment]
    codes: int = Field(0, ge=0, le=64)
    """Above 0, each cell holds a code such as wall or key, and becomes this many one-hot planes. The last
    also holds how far a larger code goes beyond it."""
    shrink: int = Field(1, ge=1, le=64)
    """Average squares of this many pixels a side into one."""


ObservationConfig = Annotated[
    StateObservation | PixelObservation | ImageObservation, Field(discriminator="kind")
]


class AtariConfig(Section):
    """The Atari protocol. The game's id decides whether actions are sticky, and this section the rest."""

    frame_skip: int = Field(4, ge=1, le=60)
    """Emulator frames for which each action is held."""
    sticky_actions: Fraction = 0.0
    """The chance, each frame, that the previous action is repeated. It follows the id: 0.25 for ALE/Pong-v5,
    and 0 for PongNoFrameskip-v4. The papers' presets have 0."""
    noop_max: int = Field(30, ge=0, le=1000)
    """Each episode starts with up to this many idle frames, so that starts differ."""
    fire_to_start: bool = False
    """Press FIRE to start each life, in games that wait for it."""
    terminal_on_life_loss: bool = True
    """A lost life ends bootstrapping. The episode, and the score shown, go on."""
    clip_rewards: bool = True
    """Learn from rewards clipped to [−1, 1]. Scores are always shown raw."""
    max_frames: int = Field(108_000, ge=1, le=10_000_000)
    """Emulator frames after which an episode is cut off; 108,000 is thirty minutes."""
    full_action_space: bool = False
    """Offer all 18 joystick actions, not just those that the game uses."""
