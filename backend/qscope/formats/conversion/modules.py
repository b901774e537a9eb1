"""A torch module from outside qscope as an agent file, which any server can import."""

from contextlib import closing, nullcontext
from typing import Any

import gymnasium as gym
from torch import nn

from qscope.config.resolving import validate
from qscope.envs.registry import find_spec
from qscope.errors import refuse
from qscope.formats.agent_file import pack_agent
from qscope.formats.conversion.converter import Converter
from qscope.formats.conversion.environment import UserEnv
from qscope.formats.conversion.q_function import Preprocess, QFunction


def pack_module(module: nn.Module, env: Any, preprocess: Preprocess | None = None) -> bytes:
    """`env` is an id, or the environment itself with its wrappers. Raises InputError."""
    if env is None:
        raise refuse("env", "is needed, since a module does not name its environment")
    with closing(gym.make(find_spec(env).id)) if isinstance(env, str) else nullcontext(env) as made:
        described = UserEnv(made)
    q_function = QFunction(module, described.observation_space, len(described.actions), preprocess)
    try:
        converter = Converter(q_function, described)
    except ValueError as error:
        raise refuse("q_network", f"cannot be imported, as {error}") from error
    name = f"{type(module).__name__:.100} · imported"
    return pack_agent(
        validate(converter.settings | {"preset": "plain", "name": name}), 0, converter.weights()
    )
