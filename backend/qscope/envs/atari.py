"""The Atari pipeline of Mnih et al. (2015), straight on the emulator."""

import random
from copy import copy
from typing import Any

import numpy as np
from ale_py import Action, ALEInterface, LoggerMode, roms
from gymnasium.envs.registration import EnvSpec

from qscope.config.environment import PixelObservation
from qscope.config.run import RunConfig
from qscope.envs.adapter.flat import as_array
from qscope.envs.base import Env, Feature, Observation, ObservationSpec, Picture
from qscope.envs.pictures import describe_pixels, picture_spec, shrink
from qscope.errors import refuse, unknown

FRAMES_PER_SECOND = 60
RAM = ObservationSpec((128,), np.uint8, 1 / 255, (Feature(0, 255),) * 128)

ALEInterface.setLoggerMode(LoggerMode.Error)


def registered_stickiness(spec: EnvSpec) -> float:
    """An id that says nothing gets ALE's own default."""
    return float(spec.kwargs.get("repeat_action_probability", 0.25))


class AtariEnv(Env):
    """Randomness comes only from the episode's seed, through no-ops and sticky actions.

    The emulator's own stickiness is off, because its saved state leaves out the previous action.
    Each episode starts from one saved state, which is far quicker than reloading the ROM.
    """

    def __init__(self, game: str, config: RunConfig) -> None:
        assert config.atari
        self._protocol = protocol = config.atari
        self.ale = ale = ALEInterface()
        ale.setInt("random_seed", 0)
        ale.setFloat("repeat_action_probability", 0.0)
        rom = roms.get_rom_path(game)
        assert rom
        ale.loadROM(rom)  # as a str, Windows would misread a path that is not ASCII
        self._choose_variation(config.env_kwargs)
        ale.reset_game()
        self._power_on = ale.cloneState(include_rng=True)

        self._joystick = ale.getLegalActionSet() if protocol.full_action_space else ale.getMinimalActionSet()
        self._fires_to_start = protocol.fire_to_start and Action.FIRE in ale.getMinimalActionSet()
        self._pixels = config.observation if isinstance(config.observation, PixelObservation) else None
        grey = self._pixels is not None and self._pixels.grayscale
        self._grab = ale.getScreenGrayscale if grey else ale.getScreenRGB
        self._screens = np.zeros((2, *ale.getScreenDims(), *(() if grey else (3,))), np.uint8)

        self.observation_spec = picture_spec(self._pixels) if self._pixels else RAM
        self.actions = [action.name for action in self._joystick]
        self.steps_per_second = FRAMES_PER_SECOND / protocol.frame_skip
        self.sees = describe_pixels(self._pixels) if self._pixels else "The console's 128 bytes of RAM."
        self.does = f"One of {len(self.actions)} joystick actions."
        self.max_steps = config.max_episode_steps or protocol.max_frames

    def _choose_variation(self, kwargs: dict[str, Any]) -> None:
        switches = {
            "mode": (self.ale.getAvailableModes(), self.ale.setMode),
            "difficulty": (self.ale.getAvailableDifficulties(), self.ale.setDifficulty),
        }
        for key, value in kwargs.items():
            if key not in switches:
                cause = f"{unknown('argument', key, switches)} The protocol is set in the atari section."
                raise refuse(f"env_kwargs.{key}", cause)
            available, choose = switches[key]
            if type(value) is not int or value not in available:
                raise refuse(f"env_kwargs.{key}", f"should be one of {available}, not {value!r:.60}")
            choose(value)

    def reset(self, seed: int) -> Observation:
        self.ale.restoreState(self._power_on)
        self.ale.reset_game()  # also redraws the screen, which a restore leaves stale
        self._chance = random.Random(seed)
        self._held = Action.NOOP
        idle_frames = self._chance.randint(1, self._protocol.noop_max) if self._protocol.noop_max else 0
        self._early_reward = self._hold(Action.NOOP, idle_frames) + self._start_life()
        self._lives = self.ale.lives()
        return self._frame()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, bool]:
        reward = self._early_reward + self._hold(self._joystick[action], self._protocol.frame_skip)
        self._early_reward = 0.0
        life_lost = self.ale.lives() < self._lives
        if life_lost:
            reward += self._start_life()
        self._lives = self.ale.lives()
        out_of_time = self.ale.getEpisodeFrameNumber() >= self._protocol.max_frames
        return self._frame(), reward, self.ale.game_over(), out_of_time, life_lost

    def _start_life(self) -> float:
        if not self._fires_to_start:
            return 0.0
        self._held = Action.FIRE  # stickiness may not swallow this press
        return self._hold(Action.FIRE, self._protocol.frame_skip)

    def _hold(self, action: Action, frames: int) -> float:
        """Hold the joystick, keeping the screen from before the last frame."""
        sticky, reward = self._protocol.sticky_actions, 0.0
        for frames_left in range(frames, 0, -1):
            if frames_left == 1 and self._pixels:
                self._grab(self._screens[0])
            if not sticky or self._chance.random() >= sticky:
                self._held = action
            reward += self.ale.act(self._held)
        if not frames:
            self._grab(self._screens[0])
        return reward

    def _frame(self) -> Observation:
        if not self._pixels:
            return self.ale.getRAM()
        # Some sprites are drawn only on every other frame.
        self._grab(self._screens[1])
        return shrink(np.maximum(self._screens[0], self._screens[1]), self._pixels)

    def render(self) -> Picture:
        return self.ale.getScreenRGB()

    def bookmark(self) -> object:
        state = self.ale.cloneState(include_rng=True)
        return state, copy(self._chance), self._held, self._lives, self._early_reward

    def go_to(self, bookmark: Any) -> None:
        state, rng, self._held, self._lives, self._early_reward = bookmark
        self.ale.restoreState(state)
        self._chance = copy(rng)

    def frame_of(self, observation: Any) -> Observation:
        if not self._pixels:
            return np.asarray(as_array(observation, RAM.shape, np.uint8))
        return shrink(as_array(observation, (*self.ale.getScreenDims(), 3), np.uint8), self._pixels)
