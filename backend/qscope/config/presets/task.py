"""What a preset needs to know in order to choose its values."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    env: str
    atari: bool = False
    pixels: bool = False
    discrete_states: bool = False
    frame_size: int | None = None  # when the user has set one
    approximator: str | None = None  # the network kind, when the user has named one
    on_gpu: bool = False
    sticky_actions: float = 0.0  # as an Atari game's id registers them
