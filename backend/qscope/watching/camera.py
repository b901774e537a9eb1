"""Pictures of a user's environment, whatever render mode it was made with."""

import os
import sys
from functools import cached_property
from typing import Any

from qscope.config.environment import ImageObservation
from qscope.config.resolving import validate
from qscope.envs.adapter.flat import FlatObserver
from qscope.envs.adapter.images import ImageObserver, looks_like_an_image
from qscope.envs.adapter.parts import parts_of
from qscope.envs.base import Picture
from qscope.envs.layout import Layout
from qscope.envs.pictures import as_rgb, draw_frame
from qscope.envs.runner import make_env
from qscope.formats.conversion.converter import Converter
from qscope.formats.conversion.environment import UserEnv
from qscope.formats.conversion.randomness import preserving_randomness
from qscope.watching.outbox import Outbox


def _keep_pygame_quiet() -> None:
    """Once it had drawn for a viewer, it would swallow SIGTERM, and complain where there is no screen."""
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("SDL_VIDEODRIVER", "offscreen")
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")


class Camera:
    def __init__(self, env: UserEnv, converter: Converter | None, outbox: Outbox) -> None:
        _keep_pygame_quiet()
        self._env, self._converter, self._outbox = env, converter, outbox
        self._drawer: Any = env.copies[0].unwrapped if env.copies else None
        modes = env.metadata.get("render_modes", ())
        if self._drawer and "rgb_array" not in (*modes, self._drawer.render_mode):
            self._drawer = None

    @cached_property
    def layout(self) -> Layout | None:
        """Of a copy of qscope's own. A user's class is never made again, as that may have effects."""
        if not self._env.spec or self._env.describe().family == "custom":
            return None
        config = self._converter.config if self._converter else validate({"env": self._env.spec.id})
        with preserving_randomness():
            return Layout(make_env(config)) if self._converter or not self._env.is_atari else None

    def picture(self, observation: Any) -> Picture:
        """The environment's own, or else one of what the agent sees."""
        if self._drawer:
            drawer, self._drawer = self._drawer, None
            with self._outbox.harmlessly("render the environment"):
                if (picture := _render(drawer)) is not None:
                    self._drawer = drawer
                    return picture
        frame = self._observer(observation)
        if not self._env.copies and self.layout and self.layout.spec.shape == frame.shape:
            with preserving_randomness():
                if (picture := self.layout.pose(frame)) is not None:
                    return picture
        return draw_frame(frame, self._observer.spec, self._observer.feature_names)

    @cached_property
    def _observer(self) -> FlatObserver | ImageObserver:
        parts = parts_of(self._env.observation_space)
        if any(looks_like_an_image(part.space) for part in parts):
            return ImageObserver(parts, ImageObservation())
        return FlatObserver(parts, self._env.metadata.get("feature_names", self._env.notes.features))


def _render(env: Any) -> Picture | None:
    """Beneath its wrappers, which may be recording what is rendered."""
    mode = env.render_mode
    with preserving_randomness([env]):
        env.render_mode = "rgb_array"
        try:
            return as_rgb(env.render())
        finally:
            env.render_mode = mode
