"""Finding and making registered environments. A request can name an id, but never code to import."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

import ale_py
import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

import qscope.envs.small  # noqa: F401  (registers them)
from qscope.config.environment import WrapperConfig
from qscope.envs.adapter.wrappers import arguments_for, wrap
from qscope.errors import nearest, not_known, refuse

gym.register_envs(ale_py)

Family = Literal["classic_control", "toy_text", "box2d", "atari", "lesson", "custom"]

_FAMILIES: dict[str, Family] = {
    "gymnasium.envs.classic_control": "classic_control",
    "gymnasium.envs.toy_text": "toy_text",
    "gymnasium.envs.box2d": "box2d",
    "ale_py": "atari",
    "qscope.envs.small": "lesson",
}
_INSTALL = {
    "gymnasium.envs.box2d": 'pip install "gymnasium[box2d]"',
    "gymnasium.envs.mujoco": 'pip install "gymnasium[mujoco]"',
    "gymnasium.envs.phys2d": 'pip install "gymnasium[jax]"',
    "gymnasium.envs.tabular": 'pip install "gymnasium[jax]"',
}
# These load whichever module their keyword arguments name.
_GYM_BRIDGES = ("GymV21Environment", "GymV26Environment")
_SET_BY_QSCOPE = ("id", "render_mode", "max_episode_steps", "disable_env_checker")


@cache
def _plugins() -> list[EntryPoint]:
    return list(entry_points(group="gymnasium.envs"))


def registered() -> dict[str, EnvSpec]:
    # Gymnasium no longer calls these, so importing a package such as MinAtar would register nothing.
    for plugin in [each for each in _plugins() if each.module.partition(".")[0] in sys.modules]:
        _plugins().remove(plugin)
        if not any(spec.namespace == plugin.name for spec in gym.registry.values()) and plugin.attr:
            plugin.load()()
    return {name: spec for name, spec in gym.registry.items() if spec.name not in _GYM_BRIDGES}


def find_spec(env_id: str) -> EnvSpec:
    specs = registered()
    if spec := specs.get(env_id) or {name.lower(): spec for name, spec in specs.items()}.get(env_id.lower()):
        return spec
    raise refuse("env", not_known("environment", env_id, _suggest(env_id, specs.values())))


def _suggest(env_id: str, specs: Iterable[EnvSpec]) -> str | None:
    """The usual id of the environment that was meant, whatever its version, namespace or Atari suffix."""

    def preference(spec: EnvSpec) -> tuple[bool, bool, int]:
        """Blackjack-v1 over ALE/Blackjack-v5, that over its port to JAX, and the newest version of each."""
        is_atari = family_of(spec) == "atari"
        return not spec.namespace and not is_atari, is_atari, spec.version or 0

    by_name = {_bare_name(spec.name): spec.id for spec in sorted(specs, key=preference)}
    name = nearest(_bare_name(env_id), by_name)
    return name and by_name[name]


def _bare_name(env_id: str) -> str:
    name = env_id.rpartition("/")[2].lower()
    return re.sub(r"-?v\d+$|-ram|deterministic|noframeskip|[\W_]", "", name)


def _by_module(spec: EnvSpec, table: dict[str, Any]) -> Any:
    return next((value for module, value in table.items() if str(spec.entry_point).startswith(module)), None)


def family_of(spec: EnvSpec) -> Family:
    return _by_module(spec, _FAMILIES) or "custom"


def is_mujoco(spec: EnvSpec) -> bool:
    entry_point = spec.entry_point
    module = entry_point if isinstance(entry_point, str) else entry_point.__module__
    return module == "gymnasium.envs" or module.startswith("gymnasium.envs.mujoco")


class MissingExtraError(Exception):
    """The environment needs a package that is not installed."""


def make_gym_env(
    spec: EnvSpec, kwargs: dict[str, Any], wrappers: Sequence[WrapperConfig] = ()
) -> gym.Env[Any, Any]:
    """An environment with no time limit, which can render if it knows how."""
    for key in _SET_BY_QSCOPE:
        if key in kwargs:
            raise refuse(f"env_kwargs.{key}", "is set by qscope")
    try:
        creator: Any = spec.entry_point
        if isinstance(creator, str):
            creator = gym.envs.registration.load_env_creator(creator)
        make: Callable[..., Any] = partial(
            gym.make, spec, max_episode_steps=-1, disable_env_checker=True, **arguments_for(creator, kwargs)
        )
        # A function has no metadata, so only what it makes can say whether that renders.
        env = None if isinstance(getattr(creator, "metadata", None), dict) else make()
        if "rgb_array" in (creator if env is None else env).metadata.get("render_modes", ()):
            with suppress(TypeError) if env else nullcontext():  # a function need not take a render mode
                env = make(render_mode="rgb_array")
        env = env or make()
    except (gym.error.DependencyNotInstalled, ModuleNotFoundError) as error:
        command = _by_module(spec, _INSTALL)
        cause = f"install it with: {command}" if command else str(error)
        raise refuse("env", f"{spec.id} needs a missing package; {cause}") from MissingExtraError(error)
    except Exception as error:
        cause = f"{spec.id} could not be made: {type(error).__name__}: {error}"
        raise refuse("env_kwargs" if kwargs else "env", cause[:500]) from error
    if env.unwrapped.spec:  # qscope keeps the time itself, but a wrapper may ask what the limit is
        env.unwrapped.spec = replace(env.unwrapped.spec, max_episode_steps=spec.max_episode_steps)
    return wrap(env, wrappers)


def close_gym_env(env: gym.Env[Any, Any], spec: EnvSpec) -> None:
    """Gymnasium's own hold nothing, and closing one would shut pygame down under every other."""
    if family_of(spec) == "custom":
        with suppress(Exception):  # its work is done, and is worth no less for this
            env.close()
