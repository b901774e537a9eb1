"""Environments as people write them. Each step shows a coin, and naming it earns 1: 10 at best, 5 by luck."""

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text


def marked(shape, dtype, at, value, fill=0):
    array = np.full(shape, fill, dtype)
    array[at] = value
    return array


def vector(coin):
    return np.float32([coin, 0.5])


VECTOR, PHOTO = Box(0, 1, (2,)), Box(0, 255, (24, 20, 3), np.uint8)
SEEN = {
    "vector": (VECTOR, vector),
    "codes": (
        Box(0, 255, (5, 5, 2), np.uint8),
        lambda coin: marked((5, 5, 2), np.uint8, (2, 3, 0), 8 + coin, 1),
    ),
    "rare codes": (Box(0, 255, (5, 5), np.uint8), lambda coin: marked((5, 5), np.uint8, (2, 3), coin)),
    "board": (Box(-1, 1, (6, 7), np.int8), lambda coin: marked((6, 7), np.int8, (5, 3), 2 * coin - 1)),
    "planes": (Box(0, 1, (6, 6, 5), bool), lambda coin: marked((6, 6, 5), bool, (1, 1, 3 + coin), True)),
    "stack": (Box(0, 255, (4, 20, 20), np.uint8), lambda coin: marked((4, 20, 20), np.uint8, 3 * coin, 255)),
    "floats": (
        Box(0, 1, (20, 20, 1)),
        lambda coin: marked((20, 20, 1), np.float32, slice(10 * coin, 10 + 10 * coin), 0.9),
    ),
    # These two colours are the same grey.
    "colours": (PHOTO, lambda coin: marked(PHOTO.shape, np.uint8, ..., (0, 130, 0) if coin else (255, 0, 0))),
    "beside a picture": (
        Dict(camera=PHOTO, sensors=VECTOR, order=Text(9)),
        lambda coin: {"camera": np.full(PHOTO.shape, 99, np.uint8), "sensors": vector(coin), "order": "go"},
    ),
}
LYING = {
    "wrong shape": (VECTOR, lambda coin: np.zeros(3)),
    "fractions as bytes": (PHOTO, lambda coin: np.full(PHOTO.shape, 0.5)),
    "past its count": (Discrete(2), lambda coin: 2),
    "missing key": (Dict(a=VECTOR, b=VECTOR), lambda coin: {"a": vector(coin)}),
    "nan": (VECTOR, lambda coin: np.full(2, np.nan)),
}
DONE = {
    "discrete": (Discrete(2), int),
    "dials": (MultiDiscrete([3, 2], start=[4, 0]), lambda action: action[1]),
    "switches": (MultiBinary(2), lambda action: action[0]),
    "throttle": (Box(-1, 1, (2,)), lambda action: action[0] > 0),
    "named": (Dict(go=Discrete(2), turn=Box(0, 1, (1,))), lambda action: action["go"]),
    "unbounded": (Box(-np.inf, np.inf, (1,)), None),
}


class Coin(gym.Env):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self, seen="vector", done="discrete", length=10, fault="", picture=None, size=(1,), render_mode=None
    ):
        self.observation_space, self._see = (SEEN | LYING)[seen]
        self.action_space, self._guess = DONE[done]
        self._length, self._fault, self._picture, self.size, self.render_mode = (
            length,
            fault,
            picture,
            size,
            render_mode,
        )

    def _toss(self):
        self._coin = int(self.np_random.integers(2))
        return self._see(self._coin)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._steps = self._right = 0
        return self._toss() if self._fault == "no info" else (self._toss(), {})

    def step(self, action):
        assert action in self.action_space
        reward = float(self._guess(action) == self._coin)
        self._steps, self._right = self._steps + 1, self._right + reward
        result = self._toss(), reward, self._steps == self._length, False, {"right": self._right, "who": "me"}
        return result[:3] + result[4:] if self._fault == "old step" else result

    def render(self):
        return None if self._picture is None else np.full((4, 4, 3), self._picture)


class Doors(gym.Env):
    """Each state locks the door whose number it shows. A door pays its number."""

    action_space = Discrete(3)

    def __init__(self, where="info"):
        self._where = where
        self.observation_space = (
            Dict(at=Discrete(3), action_mask=MultiBinary(3)) if where == "key" else Discrete(3)
        )
        if where == "method":
            self.action_masks = self._mask

    def _mask(self):
        return np.int8(np.arange(3) != self._locked)

    def _next(self):
        self._locked = int(self.np_random.integers(3))
        if self._where == "key":
            return {"at": self._locked, "action_mask": self._mask()}, {}
        return self._locked, {"action_mask": self._mask()} if self._where == "info" else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._next()

    def step(self, action):
        if action == self._locked:
            raise ValueError("that door is locked")
        observation, info = self._next()
        return observation, float(action), False, False, info


gym.register("Coin-v0", entry_point=Coin)
gym.register("Doors-v0", entry_point=Doors, max_episode_steps=10)
gym.register(
    "Made-v0", entry_point=lambda **given: gym.wrappers.ClipReward(gym.make("CartPole-v1", **given), 0, 1)
)
