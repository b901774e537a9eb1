"""A Gymnasium environment as an `Env`."""

from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from qscope.config.environment import ImageObservation, PixelObservation
from qscope.config.run import RunConfig
from qscope.envs.adapter.actions import Actions, action_names, find_mask
from qscope.envs.adapter.flat import FlatObserver, as_array, from_json
from qscope.envs.adapter.images import ImageObserver, as_picture, is_photo
from qscope.envs.adapter.info import numbers_in
from qscope.envs.adapter.parts import parts_of
from qscope.envs.base import Env, Observation, Picture
from qscope.envs.notes import NOTES, Notes
from qscope.envs.pictures import as_rgb, describe_pixels, draw_frame, picture_spec, shrink
from qscope.envs.registry import close_gym_env, family_of, make_gym_env
from qscope.envs.rng_state import generator_from
from qscope.errors import refuse

DEFAULT_MAX_STEPS = 1000


class GymEnv(Env):
    def __init__(self, spec: EnvSpec, config: RunConfig) -> None:
        self.gym_env = env = make_gym_env(spec, config.env_kwargs, config.wrappers)
        self._spec = spec
        self._is_minatar = str(spec.entry_point).startswith("minatar.")
        self._uses_masks = config.actions.masks
        self._reports_info = family_of(spec) == "custom" or bool(config.wrappers)
        self._space, wanted = env.observation_space, config.observation
        self._pixels = wanted if isinstance(wanted, PixelObservation) else None
        self.gives_own_image = isinstance(wanted, ImageObservation)
        self._renders = env.render_mode == "rgb_array"
        self._reads_screen = bool(self._pixels) and not is_photo(self._space)
        if self._reads_screen and not self._renders:
            raise refuse("observation.kind", f"{spec.id} cannot render, so it has no pixels to learn from")
        # With a render mode, LunarLander sprays particles that only rendering clears, and slows to a crawl.
        self._usual_mode = None if family_of(spec) == "box2d" else env.render_mode
        env.unwrapped.render_mode = self._usual_mode

        notes, self._parts = NOTES.get(spec.name, Notes()), parts_of(self._space, wanted.leave_out)
        if self._pixels:
            self.observation_spec, self.sees = picture_spec(self._pixels), describe_pixels(self._pixels)
        else:
            self.observer = (
                ImageObserver(self._parts, wanted)
                if isinstance(wanted, ImageObservation)
                else FlatObserver(self._parts, env.metadata.get("feature_names", notes.features))
            )
            self.observation_spec, self.feature_names = self.observer.spec, list(self.observer.feature_names)
            text = self.observer.describe()
            left_out = "".join(f" `{key}` is left out." for key in wanted.leave_out)
            self.sees = f"{text[0].upper()}{text[1:]}.{left_out}"

        self.action_list = Actions(env.action_space, config.actions.bins, action_names(env) or notes.actions)
        self.actions = self.action_list.labels
        self.does = self.action_list.describe() + " Only those that its mask allows." * self._uses_masks
        self.steps_per_second = env.metadata.get("render_fps") or 15
        self.max_steps = config.max_episode_steps or spec.max_episode_steps or DEFAULT_MAX_STEPS

    def reset(self, seed: int) -> Observation:
        if self._is_minatar:  # its sticky action outlives a reset, and the episode could then not be replayed
            self.gym_env.get_wrapper_attr("game").last_action = 0
        return self._observe(*self.gym_env.reset(seed=seed))

    def reset_from(self, rng_state: str) -> Observation:
        self.gym_env.np_random = generator_from(rng_state)
        return self._observe(*self.gym_env.reset())

    def step(self, action: int) -> tuple[Observation, float, bool, bool, bool]:
        observation, reward, terminated, truncated, info = self.gym_env.step(self.action_list.for_env(action))
        reward = reward.item() if isinstance(reward, np.ndarray) else reward
        return self._observe(observation, info), float(reward), bool(terminated), bool(truncated), False

    def _observe(self, observation: Any, info: dict[str, Any]) -> Observation:
        self._frame = frame = self._preprocess(observation)
        if frame.shape != self.observation_spec.shape:
            raise ValueError(
                f"the environment gave an observation that does not fit its space, {self._space}"
            )
        if self._uses_masks:
            self.mask = self.action_list.joint_mask(find_mask(observation, info, self.gym_env))
        if self._reports_info:
            self.info = dict(numbers_in(info))
        return frame

    def render(self) -> Picture:
        screen = self._screen() if self._renders else None
        return (
            draw_frame(self._frame, self.observation_spec, self.feature_names) if screen is None else screen
        )

    def _screen(self) -> Picture | None:
        # Rendering may draw random numbers, and a watched run must equal an unwatched one.
        generator, inner = self.gym_env.np_random.bit_generator, self.gym_env.unwrapped
        before = generator.state, inner.render_mode
        inner.render_mode = "rgb_array"
        try:
            return as_rgb(self.gym_env.render())
        finally:
            generator.state, inner.render_mode = before

    def show_effects(self, shown: bool = True) -> None:
        if not self._reads_screen and self._renders:
            self.gym_env.unwrapped.render_mode = "rgb_array" if shown else self._usual_mode

    def frame_of(self, observation: Any) -> Observation:
        if self._pixels and self._reads_screen:
            return shrink(as_array(observation, (*np.shape(observation)[:2], 3), np.uint8), self._pixels)
        return self._preprocess(from_json(self._space, observation, self._parts))

    def _preprocess(self, observation: Any) -> Observation:
        if not self._pixels:
            return self.observer(observation)
        picture = self._screen() if self._reads_screen else as_picture(observation)
        if picture is None:
            raise refuse(
                "observation.kind", "its render() gives no picture, so it has no pixels to learn from"
            )
        return shrink(picture, self._pixels)

    def close(self) -> None:
        close_gym_env(self.gym_env, self._spec)
