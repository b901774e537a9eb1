"""What a preset needs to know in order to choose its values."""

from dataclasses import dataclass

LARGEST_GRID = 17  # cells on its shorter side; a larger image is treated as a screen


@dataclass(frozen=True)
class Task:
    env: str
    atari: bool = False
    pixels: bool = False
    discrete_states: bool = False
    frame_size: int | None = None  # when the user has set one
    approximator: str | None = None  # the network kind, when the user has named one
    optimizer: str = "adam"
    on_gpu: bool = False
    sticky_actions: float = 0.0  # as an Atari game's id registers them
    image: tuple[int, int, int] | None = None  # height, width and channels, where the observation is one
    is_slow: bool = False  # a step costs far more than an update
    hides_motion: bool = False  # one observation does not show how things are moving
