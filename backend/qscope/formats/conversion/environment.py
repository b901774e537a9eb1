"""A user's environment, plain or vector, and the settings that would make one copy of it again."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import VectorEnv

from qscope.config.limits import MAX_NAME_LENGTH
from qscope.envs.adapter.actions import Actions, action_names
from qscope.envs.catalogue import describe
from qscope.envs.notes import NOTES, Notes
from qscope.envs.registry import family_of
from qscope.errors import refuse
from qscope.formats.conversion.randomness import preserving_randomness
from qscope.formats.conversion.tracing import ConversionError
from qscope.protocol.rest.plan import Environment

# These change nothing that the agent sees or is paid, or else nothing that qscope's network would not undo.
_NEUTRAL_WRAPPERS = {
    *("RecordEpisodeStatistics", "RecordVideo", "RenderCollection", "HumanRendering", "Autoreset"),
    *("DictInfoToList", "Monitor", "VecMonitor", "VecVideoRecorder", "VecCheckNan", "VecTransposeImage"),
}
_NOT_ARGUMENTS = ("render_mode", "max_episode_steps", "num_envs", "vectorization_mode", "vector_kwargs")


def layers_of(env: Any) -> Iterator[Any]:
    """Its wrappers from the outside in, and then what they wrap."""
    yield env
    if isinstance(env, gym.Wrapper | gym.vector.VectorWrapper):
        yield from layers_of(env.env)
    elif is_sb3(env) and "venv" in vars(env):
        yield from layers_of(env.venv)


def is_sb3(env: object) -> bool:
    module = sys.modules.get("stable_baselines3.common.vec_env")
    return module is not None and isinstance(env, module.VecEnv)


class UserEnv:
    """Raises InputError for what is no environment for DQN. It never steps or resets the environment."""

    def __init__(self, env: Any) -> None:
        self.is_vector = isinstance(env, VectorEnv) or is_sb3(env)
        if not (self.is_vector or isinstance(env, gym.Env)):
            raise refuse("env", f"should be a gymnasium.Env or a vector of them, not {type(env).__name__}")
        prefix = "single_" * isinstance(env, VectorEnv)
        self.observation_space: Any = getattr(env, f"{prefix}observation_space", None)
        self.action_space: Any = getattr(env, f"{prefix}action_space", None)
        if not isinstance(self.observation_space, gym.Space):
            raise refuse("env", "it has no observation_space")
        if not isinstance(self.action_space, spaces.Discrete):
            raise refuse(
                "env", f"DQN needs a Discrete action_space, and this one's is {self.action_space!s:.100}"
            )
        self.count: int = env.num_envs if self.is_vector else 1
        *self._vector_wrappers, core = layers_of(env) if self.is_vector else [env]
        # The copies that are in this process. Of a vector, it is the vector's own list.
        self.copies: list[Any] = vars(core).get("envs", []) if self.is_vector else [env]
        with preserving_randomness():
            self._read(core)
        self.is_atari = self.spec is not None and family_of(self.spec) == "atari"

    def _read(self, core: Any) -> None:
        if self.copies:
            self._read_copy(self.copies[0], self.copies[0].spec)
        elif isinstance(core, gym.vector.AsyncVectorEnv):
            # As Gymnasium itself does. Asking a worker for what it cannot pickle would end the worker.
            with closing(core.env_fns[0]()) as copy:
                self._read_copy(copy, copy.spec)
        elif is_sb3(core):
            has_functions = "Transform" in core.env_method("__str__", indices=0)[0]
            self._read_copy(core, None if has_functions else core.get_attr("spec", 0)[0])
        else:
            self._read_copy(core, core.spec)

    def _read_copy(self, env: Any, spec: EnvSpec | None) -> None:
        self.spec, self.metadata = spec, getattr(env, "metadata", {})
        self._class_name = type(env.unwrapped).__name__[:MAX_NAME_LENGTH]
        self.notes = NOTES.get(spec.name, Notes()) if spec else Notes()
        self.actions = Actions(self.action_space, 2, action_names(env) or self.notes.actions).labels

    def describe(self) -> Environment:
        name = self._class_name
        return describe(self.spec) if self.spec else Environment(id=name, title=name, family="custom")

    def settings(self) -> dict[str, Any]:
        """Raises ConversionError where no settings would do."""
        if not (spec := self.spec):
            raise ConversionError(
                "its environment did not come from gymnasium.make, so the server cannot make it"
            )
        if self.is_atari:  # whatever its wrappers are, qscope's own preprocessing stands in for them
            protocol = {
                "full_action_space": bool(spec.kwargs.get("full_action_space")),
                "fire_to_start": True,
            }
            sticky = {"sticky_actions": spec.kwargs.get("repeat_action_probability", 0.25)}
            variation = {key: spec.kwargs[key] for key in ("mode", "difficulty") if spec.kwargs.get(key)}
            return {
                "env": spec.id,
                "env_kwargs": variation,
                "atari": protocol | sticky,
                "evaluation": {"epsilon": 0.05},  # as published; a greedy agent can get stuck
            }
        names = [type(wrapper).__name__ for wrapper in self._vector_wrappers]
        if others := [name for name in names if name not in _NEUTRAL_WRAPPERS]:
            raise ConversionError(f"the server cannot repeat its vector environment's {others[0]}")
        if len({(copy.spec.id, repr(_arguments(copy.spec))) for copy in self.copies if copy.spec}) > 1:
            raise ConversionError("the copies in its vector environment differ")
        wrappers = [
            {"name": each.name, "kwargs": _as_json(each.kwargs or {}, each.name)}
            for each in spec.additional_wrappers
            if each.name not in _NEUTRAL_WRAPPERS
        ]
        return {
            "env": spec.id,
            "env_kwargs": _as_json(_arguments(spec), "environment"),
            "wrappers": wrappers,
            "max_episode_steps": spec.kwargs.get("max_episode_steps", spec.max_episode_steps),
            "actions": {"masks": False},
        }


def _arguments(spec: EnvSpec) -> dict[str, Any]:
    """Those that were given to `gymnasium.make`, and not at registration."""
    registered = gym.registry[spec.id].kwargs if spec.id in gym.registry else {}
    given = {key: value for key, value in spec.kwargs.items() if key not in _NOT_ARGUMENTS}
    return {
        key: value
        for key, value in given.items()
        if key not in registered or repr(value) != repr(registered[key])
    }


def _as_json(arguments: dict[str, Any], owner: str) -> Any:
    """A tuple of numbers becomes the text that stands for one in a config."""
    written = {key: repr(each) if isinstance(each, tuple) else each for key, each in arguments.items()}
    try:
        return json.loads(json.dumps(written, allow_nan=False))
    except (TypeError, ValueError):
        raise ConversionError(
            f"its {owner} takes code or an object as an argument, and neither is sent"
        ) from None
