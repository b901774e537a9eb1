"""Environments that go wrong on purpose, for a server's --import."""

import ctypes
import math
import os
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv

from qscope.config.scoring import PERIODIC_SEED
from qscope.envs.adapter.trial import SEED as TRIAL_SEED


class Faulty(gymnasium.Env):
    """Episodes of ten steps. At its own step `at`, the fault strikes; only once, if `once` names a file."""

    observation_space = gymnasium.spaces.Box(0, 1, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fault="none", at=500, once="", render_mode=None):
        self._fault, self._at, self._once = fault, at, once
        self._steps = self._age = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=None if self._fault == "unseeded" else seed)
        self._age = 0
        return self._observe(), {}

    def _observe(self):
        return np.array([self._age / 10, self.np_random.random()], dtype=np.float32)

    def step(self, action):
        self._steps += 1
        self._age += 1
        reward = self._strike() if self._steps == self._at else float(action)
        return self._observe(), reward, self._age == 10, False, {}

    def _strike(self):
        if self._once:
            if Path(self._once).exists():
                return 0.0
            Path(self._once).touch()
        match self._fault:
            case "raise":
                raise RuntimeError("the gears are jammed")
            case "exit":
                os._exit(7)
            case "hang":
                time.sleep(3600)
            case "infinity":
                return math.inf
        return 0.0


class Dawdling(CartPoleEnv):
    """Slow for as long as the file `gate` exists, so that a run cannot finish before a test has struck."""

    def __init__(self, gate, render_mode=None):
        super().__init__(render_mode=render_mode)
        self._gate = Path(gate)

    def step(self, action):
        if self._gate.exists():
            time.sleep(0.01)
        return super().step(action)


class Unruly(CartPoleEnv):
    """It trains well, and goes wrong only `when` it is made, evaluated or played for a viewer."""

    def __init__(self, fault, when, render_mode=None):
        super().__init__(render_mode=render_mode)
        self._fault, self._when = fault, when
        self._strike_if("made")

    def reset(self, *, seed=None, options=None):
        self._use = "played" if seed < PERIODIC_SEED else "evaluated" if seed < TRIAL_SEED else "trained"
        return super().reset(seed=seed)

    def step(self, action):
        self._strike_if(self._use)
        return super().step(action)

    def _strike_if(self, use):
        match self._fault if use == self._when else None:
            case "hang":
                time.sleep(3600)
            case "exit":
                os.write(2, b"my last words")
                os._exit(7)
            case "print":
                print("\x1b[2J\x1b[31mfrom Python\x1b[0m")
                print("a warning", file=sys.stderr)
                ctypes.CDLL(None).printf(b"from C\n" * 20)


gymnasium.register("Unruly-v0", entry_point=Unruly, max_episode_steps=50)
gymnasium.register("Faulty-v0", entry_point=Faulty)
gymnasium.register("Dawdling-v0", entry_point=Dawdling, max_episode_steps=50)
