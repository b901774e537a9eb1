"""Finding and making registered environments. A request can name an id, but never code to import."""

import re
from collections.abc import Iterable
from typing import Any, Literal

import ale_py
import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

import qscope.envs.small  # noqa: F401  (registers them)
from qscope.config.limits import MAX_ACTIONS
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
    "gymnasium.envs.phys2d": 'pip install "gymnasium[jax]"',
    "gymnasium.envs.tabular": 'pip install "gymnasium[jax]"',
}
# These load whichever module their keyword arguments name.
_GYM_BRIDGES = ("GymV21Environment", "GymV26Environment")
_SET_BY_QSCOPE = ("id", "render_mode", "max_episode_steps", "disable_env_checker")


def registered() -> dict[str, EnvSpec]:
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


def make_gym_env(spec: EnvSpec, kwargs: dict[str, Any]) -> gym.Env[Any, Any]:
    """An environment with discrete actions and no time limit, which can render if it knows how."""
    for key in _SET_BY_QSCOPE:
        if key in kwargs:
            raise refuse(f"env_kwargs.{key}", "is set by qscope")
    if is_mujoco(spec):
        raise refuse("env", f"{spec.id} has continuous actions, and DQN needs discrete ones")
    try:
        entry_point = spec.entry_point
        creator = (
            gym.envs.registration.load_env_creator(entry_point)
            if isinstance(entry_point, str)
            else entry_point
        )
        renders = "rgb_array" in getattr(creator, "metadata", {}).get("render_modes", ())
        options: dict[str, Any] = {"render_mode": "rgb_array"} if renders else {}
        env = gym.make(spec, max_episode_steps=-1, disable_env_checker=True, **options, **kwargs)
    except (gym.error.DependencyNotInstalled, ModuleNotFoundError) as error:
        command = _by_module(spec, _INSTALL)
        cause = f"install it with: {command}" if command else str(error)
        raise refuse("env", f"{spec.id} needs a missing package; {cause}") from MissingExtraError(error)
    except Exception as error:
        cause = f"{spec.id} could not be made: {type(error).__name__}: {error}"
        raise refuse("env_kwargs" if kwargs else "env", cause[:500]) from error
    _check_actions(spec, env.action_space)
    return env


def _check_actions(spec: EnvSpec, space: gym.Space[Any]) -> None:
    if isinstance(space, gym.spaces.Box):
        raise refuse("env", f"{spec.id} has continuous actions, and DQN needs discrete ones")
    if not isinstance(space, gym.spaces.Discrete):
        raise refuse("env", f"{spec.id} has {type(space).__name__} actions, and DQN needs one Discrete set")
    if space.n > MAX_ACTIONS:
        raise refuse("env", f"{spec.id} has {space.n:,} actions, and the limit is {MAX_ACTIONS:,}")
