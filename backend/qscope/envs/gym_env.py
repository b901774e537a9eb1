"""A Gymnasium environment as a `Env`."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from qscope.config.run import PixelObservation, RunConfig
from qscope.envs.base import Env, Observation, Picture
from qscope.envs.notes import NOTES, Notes
from qscope.envs.pictures import draw_frame, picture_spec, shrink
from qscope.envs.registry import family_of, make_gym_env
from qscope.envs.spaces import as_array, as_picture, flat_spec, from_json, is_image, name_features
from qscope.errors import refuse

DEFAULT_MAX_STEPS = 1000


class GymEnv(Env):
    def __init__(self, spec: EnvSpec, config: RunConfig) -> None:
        self.gym_env = env = make_gym_env(spec, config.env_kwargs)
        self._is_custom = family_of(spec) == "custom"
        self._space = env.observation_space
        self._pixels = config.observation if isinstance(config.observation, PixelObservation) else None
        self._renders = env.render_mode == "rgb_array"
        self._reads_screen = bool(self._pixels) and not is_image(self._space)
        if self._reads_screen and not self._renders:
            raise refuse("observation.kind", f"{spec.id} cannot render, so it has no pixels to learn from")
        # With a render mode, LunarLander sprays particles that only rendering clears, and slows to a crawl.
        self._usual_mode = None if family_of(spec) == "box2d" else env.render_mode
        env.unwrapped.render_mode = self._mode_between_renders = self._usual_mode
        self.observation_spec = picture_spec(self._pixels) if self._pixels else flat_spec(self._space)
        self._is_vector = (
            not self._pixels and isinstance(self._space, spaces.Box) and len(self._space.shape) == 1
        )

        assert isinstance(env.action_space, spaces.Discrete)
        self._first_action, count = int(env.action_space.start), int(env.action_space.n)
        notes = NOTES.get(spec.name, Notes())
        names = env.metadata.get("action_names", notes.actions)
        numbered = (f"action {self._first_action + index}" for index in range(count))
        self.actions = list(map(str, names) if len(names) == count else numbered)
        given = env.metadata.get("feature_names", notes.features)
        self.feature_names = [] if self._pixels else name_features(self._space, given)
        self.steps_per_second = env.metadata.get("render_fps") or 15
        self.max_steps = config.max_episode_steps or spec.max_episode_steps or DEFAULT_MAX_STEPS

    def reset(self, seed: int) -> Observation:
        self._frame = self._preprocess(self.gym_env.reset(seed=seed)[0])
        return self._frame

    def step(self, action: int) -> tuple[Observation, float, bool, bool, bool]:
        observation, reward, terminated, truncated, _ = self.gym_env.step(action + self._first_action)
        self._frame = self._preprocess(observation)
        return self._frame, float(reward), bool(terminated), bool(truncated), False

    def render(self) -> Picture:
        if not self._renders:
            return draw_frame(self._frame, self.observation_spec.features, self.feature_names)
        # Rendering may draw random numbers, and a watched run must equal an unwatched one.
        generator = self.gym_env.np_random.bit_generator
        state = generator.state
        self.gym_env.unwrapped.render_mode = "rgb_array"
        try:
            return np.asarray(self.gym_env.render(), np.uint8)
        finally:
            self.gym_env.unwrapped.render_mode = self._mode_between_renders
            generator.state = state

    def show_effects(self, shown: bool = True) -> None:
        if not self._reads_screen and self._renders:
            mode = "rgb_array" if shown else self._usual_mode
            self.gym_env.unwrapped.render_mode = self._mode_between_renders = mode

    def frame_of(self, observation: Any) -> Observation:
        if self._pixels and self._reads_screen:
            return shrink(as_array(observation, (*np.shape(observation)[:2], 3), np.uint8), self._pixels)
        return self._preprocess(from_json(self._space, observation))

    def _preprocess(self, observation: Any) -> Observation:
        """Always a new array, since an environment may reuse its own."""
        if self._is_vector:
            return np.array(observation, self.observation_spec.dtype)
        if self._pixels:
            return shrink(self.render() if self._reads_screen else as_picture(observation), self._pixels)
        return np.array(spaces.flatten(self._space, observation), self.observation_spec.dtype)

    def close(self) -> None:
        # Gymnasium's own hold nothing, and closing one shuts pygame down under every other.
        if self._is_custom:
            self.gym_env.close()
