"""A state's dimensions as people think of them: named features, or a grid world's row and column."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qscope.envs.base import Env, Mask, Observation, Picture
from qscope.envs.gym_env import GymEnv
from qscope.protocol.rest.inspection import Direction, Grid, Terrain

Positions = NDArray[np.float64]  # a row for each state, and a column for each dimension

_TERRAIN: dict[str, Terrain] = {"S": "start", "G": "goal", "H": "hazard"}
_DIRECTIONS: dict[str, Direction] = {
    **dict.fromkeys(("left", "west"), "left"),
    **dict.fromkeys(("right", "east"), "right"),
    **dict.fromkeys(("up", "north"), "up"),
    **dict.fromkeys(("down", "south"), "down"),
}
# Gymnasium's classic environments draw themselves from `state`, which these work out from an observation.
_STATE_OF: dict[str, Callable[[Observation], Any]] = {
    "CartPoleEnv": np.array,
    "MountainCarEnv": np.array,
    "AcrobotEnv": lambda seen: np.array([*np.arctan2(seen[[1, 3]], seen[[0, 2]]), *seen[4:]]),
}
_DRAWN_FROM_CELL = ("FrozenLakeEnv", "CliffWalkingEnv", "TaxiEnv")
_TELLING_AXES = {"CartPoleEnv": (2, 3)}  # the pole decides an action far more than the cart does


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    discrete: bool


class Layout:
    """Turns frames into positions and back. A picture has no dimensions."""

    def __init__(self, env: Env) -> None:
        self.env, self.spec = env, env.observation_spec
        self.gym_env: Any = env.gym_env.unwrapped if isinstance(env, GymEnv) else None
        kind = type(self.gym_env)  # only Gymnasium's own classes are known by name
        self._kind = kind.__name__ if kind.__module__.startswith("gymnasium.") else ""
        self.features = features = self.spec.features
        self.feature_names = env.feature_names or [f"byte {index}" for index in range(len(features))]
        ends = np.cumsum([feature.categories or 1 for feature in features]).tolist()
        self.columns = [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]
        self.cells = features[0].categories if len(features) == 1 else 0  # when the state is one number
        self._factors = self._find_factors()
        is_bytes = self.spec.dtype is np.uint8
        self.axes = [Axis(name, 0, size - 1, True) for name, size in self._factors.items()] or [
            Axis(name, low, categories - 1 if categories else high, bool(categories) or is_bytes)
            for name, (low, high, categories) in zip(self.feature_names, features, strict=True)
        ]
        self.usual_axes = (1, 0) if self._factors else _TELLING_AXES.get(self._kind, (0, 1))

    def _find_factors(self) -> dict[str, int]:
        """The digits of a grid world's state number, most significant first."""
        if self._kind == "TaxiEnv":
            factors = {"row": 5, "column": 5, "passenger": 5, "destination": 4}
        else:
            sides = getattr(self.gym_env, "nrow", None), getattr(self.gym_env, "ncol", None)
            shape = getattr(self.gym_env, "shape", sides)
            if not (isinstance(shape, tuple) and [type(side) for side in shape] == [int, int]):
                return {}
            factors = {"row": shape[0], "column": shape[1]}
        return factors if math.prod(factors.values()) == self.cells else {}

    def positions(self, frames: Observation) -> Positions:
        features = [
            frames[:, columns].argmax(1) if feature.categories else frames[:, columns.start]
            for feature, columns in zip(self.features, self.columns, strict=True)
        ]
        digits = np.unravel_index(features[0], tuple(self._factors.values())) if self._factors else features
        return np.array(digits, np.float64).T

    def frames(self, positions: Positions) -> Observation:
        features = [self.cell_of(positions)] if self._factors else positions.T
        frames = np.zeros((len(positions), *self.spec.shape), self.spec.dtype)
        for feature, columns, values in zip(self.features, self.columns, features, strict=True):
            if feature.categories:
                frames[np.arange(len(frames)), columns.start + values.astype(int)] = 1
            else:
                frames[:, columns.start] = values
        return frames

    def cell_of(self, positions: Positions) -> NDArray[np.intp]:
        sizes = tuple(self._factors.values()) or (self.cells,)
        return np.asarray(np.ravel_multi_index(tuple(positions.astype(int).T), sizes))

    def mask_of(self, frame: Observation, otherwise: Mask) -> Mask:
        """Taxi can say what is legal in a state that it is not in."""
        if self._kind != "TaxiEnv":
            return otherwise
        return np.asarray(self.gym_env.action_mask(int(frame.argmax())), bool)

    def grid(self) -> Grid | None:
        if not self._factors:
            return None
        letters = np.full((self._factors["row"], self._factors["column"]), "F")
        if self._kind == "FrozenLakeEnv":
            letters = self.gym_env.desc.astype(str)
        elif self._kind == "CliffWalkingEnv":
            letters[-1] = ["S", *"H" * (letters.shape[1] - 2), "G"]
        return Grid(
            terrain=[[_TERRAIN.get(letter, "floor") for letter in row] for row in letters.tolist()],
            directions=[_DIRECTIONS.get(action.lower()) for action in self.env.actions],
        )

    def pose(self, frame: Observation) -> Picture | None:
        """The environment drawn in a given state, where it is known how. It ends any episode in play."""
        if self._kind not in (*_STATE_OF, *_DRAWN_FROM_CELL) or not np.isfinite(frame).all():
            return None
        self.env.reset(0)
        if self._kind in _STATE_OF:
            self.gym_env.state = _STATE_OF[self._kind](frame)
        else:
            self.gym_env.s = int(frame.argmax())
        return self.env.render()
