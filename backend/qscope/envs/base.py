"""One copy of an environment, reduced to what learning needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Observation = NDArray[Any]  # one preprocessed observation
Picture = NDArray[np.uint8]  # RGB, for people
Mask = NDArray[np.bool_]  # true for each legal action


class Feature(NamedTuple):
    """A continuous feature takes one column of a frame; a categorical one takes `categories`, one-hot."""

    low: float = 0.0
    high: float = 1.0
    categories: int = 0


@dataclass(frozen=True)
class ObservationSpec:
    shape: tuple[int, ...]  # (columns,), (height, width) or (height, width, channels)
    dtype: type[np.uint8] | type[np.float32]
    scale: float = 1.0  # brings bytes into [0, 1]
    features: tuple[Feature, ...] = ()
    crop: tuple[float, float] = (0, 0)  # the shares of a screen's height that are missing above and below
    # Features that come with a picture. Their bytes are packed into its last `vector_rows` rows, so that a
    # frame is still one array to the replay buffer.
    vector: "ObservationSpec | None" = None
    vector_rows: int = 0

    @property
    def picture_shape(self) -> tuple[int, ...]:
        return (self.shape[0] - self.vector_rows, *self.shape[1:])

    @property
    def is_picture(self) -> bool:
        return len(self.shape) > 1

    @property
    def bytes(self) -> int:
        return int(np.prod(self.shape)) * np.dtype(self.dtype).itemsize


class Env(ABC):
    """The same seed and actions give the same episode, whatever was played before."""

    observation_spec: ObservationSpec
    actions: list[str]
    steps_per_second: float  # the speed that it is meant to be watched at
    max_steps: int
    sees: str  # in plain words, what the agent is given
    does: str  # and what it can do
    feature_names: Sequence[str] = ()
    gives_own_image = False  # which need not be the view that `render` gives
    mask: Mask | None = None  # which actions are legal now; None when masks are off
    info: Mapping[str, Any] = {}  # what the last step reported

    def legal_actions(self) -> Sequence[int]:
        return range(len(self.actions)) if self.mask is None else np.flatnonzero(self.mask).tolist()

    def illegal_actions(self) -> list[int]:
        return [] if self.mask is None else np.flatnonzero(~self.mask).tolist()

    @abstractmethod
    def reset(self, seed: int) -> Observation: ...

    @abstractmethod
    def step(self, action: int) -> tuple[Observation, float, bool, bool, bool]:
        """The next frame, the raw reward, and whether it terminated, was truncated, or cost a life."""

    @abstractmethod
    def render(self) -> Picture:
        """The present moment. It never changes what happens next."""

    @abstractmethod
    def frame_of(self, observation: Any) -> Observation:
        """Preprocess an observation that came as JSON, in the form that the environment gives it."""

    def reset_from(self, rng_state: str) -> Observation:
        """Begin the episode that a reset with no seed began, when its generator was in this state."""
        raise NotImplementedError

    def anticipate(self, action: int) -> None:  # noqa: B027
        """The next call will be `step(action)`. An environment in another process starts on it now."""

    def show_effects(self, shown: bool = True) -> None:  # noqa: B027
        """Turn on, or off, decoration that is worth its cost only when every step is rendered."""

    def bookmark(self) -> object | None:
        """What `go_to` needs to come back to this moment; None where playing there again is the only way."""
        return None

    def go_to(self, bookmark: Any) -> None:
        """The picture is stale until the next step."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027  (most environments hold nothing to release)
        pass
