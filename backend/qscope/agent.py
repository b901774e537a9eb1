"""A trained agent as a plain `torch.nn.Module`. It needs no server."""

import io
from collections import deque
from collections.abc import Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import is_zipfile

import gymnasium as gym
import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from qscope.config.run import RunConfig
from qscope.envs.adapter.actions import MASK_KEY, Actions, find_mask
from qscope.envs.base import Env, Observation
from qscope.envs.gym_env import GymEnv
from qscope.envs.runner import Runner, make_env
from qscope.formats.agent_file import read_agent
from qscope.formats.onnx import to_onnx
from qscope.formats.uploads import RunArchive, Upload
from qscope.learning.heads.distribution import split_head
from qscope.learning.networks.building import build_network


@lru_cache(maxsize=8)
def _env(config_json: str) -> Env:
    """Kept outside the module, which can then be copied and pickled. It only preprocesses."""
    return make_env(RunConfig.model_validate_json(config_json))


class TrainedAgent(nn.Module):
    """`agent(states)` maps a batch of shape [batch, *state_shape] to Q-values, with gradients."""

    def __init__(self, config: RunConfig, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.config, self._config_json = config, config.model_dump_json()
        env = _env(self._config_json)
        self.actions = env.actions
        self.state_shape = (config.observation.frame_stack, *env.observation_spec.shape)
        self.network = build_network(config, env.observation_spec, len(env.actions), blank=True)
        self.network.load_state_dict(weights)
        self._frames: deque[Observation] = deque(maxlen=config.observation.frame_stack)
        self.eval()

    def forward(self, states: Tensor) -> Tensor:
        is_unstacked = self.state_shape[0] == 1 and states.ndim == len(self.state_shape)
        q_values: Tensor = self.network(states.unsqueeze(1) if is_unstacked else states)
        return q_values

    def q_values(self, observation: Any) -> NDArray[np.float32]:
        """For an observation as the environment gives it, or for a whole state from `make_env`."""
        with torch.no_grad():
            q_values: Tensor = self(self._batch_of(observation))
        return q_values[0].cpu().numpy()

    def distributions(self, observation: Any) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each action's returns in rising order, and their probabilities, both as [action, value].

        It takes the observation into its frame stack, so call it in place of `act` or `q_values`.
        """
        body, head = split_head(self.network)
        if not head:
            raise ValueError("this agent has a scalar head, which learns only the mean of the returns")
        values, probabilities = head.described(body(self._batch_of(observation)))
        return values[0].numpy(), probabilities[0].numpy()

    def _batch_of(self, observation: Any) -> Tensor:
        return torch.tensor(self._state_of(observation)[None], device=next(self.parameters()).device)

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """The greedy action, as the environment takes it. Pass `info` if that holds an `action_mask`."""
        q_values, env = self.q_values(observation), _env(self._config_json)
        if not isinstance(env, GymEnv):
            return int(q_values.argmax())
        legal = env.action_list.joint_mask(find_mask(observation, info or {}))
        return env.action_list.for_env(int(np.where(legal, q_values, -np.inf).argmax()))

    def reset(self) -> None:
        """Forget earlier frames. Call it between episodes if the agent stacks frames that you pass singly."""
        self._frames.clear()

    def make_env(self) -> gym.Env[Any, Any]:
        """The environment as the agent was trained on it, preprocessing and frame stack included."""
        return _Preprocessed(self.config)

    def to_onnx(self) -> bytes:
        """From a batch of `states` to their `q_values`. A state of one frame has no axis for the stack."""
        shape = self.state_shape[self.state_shape[0] == 1 :]
        example = torch.from_numpy(np.zeros((2, *shape), _env(self._config_json).observation_spec.dtype))
        metadata = {"qscope.env": self.config.env, "qscope.actions": self.actions}
        return to_onnx(self, example.to(next(self.parameters()).device), metadata)

    def _state_of(self, observation: Any) -> Observation:
        if isinstance(observation, np.ndarray) and observation.shape == self.state_shape:
            return observation.astype(_env(self._config_json).observation_spec.dtype)
        frame = _env(self._config_json).frame_of(observation)
        self._frames.extend([frame] * (1 if self._frames else self.state_shape[0]))
        return np.array(self._frames)


class _Preprocessed(gym.Env[Any, Any]):
    """Rewards are raw, and an episode is a whole Atari game, with all its lives."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012
    render_mode = "rgb_array"

    def __init__(self, config: RunConfig) -> None:
        atari = config.atari and config.atari.model_copy(update={"terminal_on_life_loss": False})
        self._runner = Runner(config.model_copy(update={"atari": atari}))
        spec = self._runner.env.observation_spec
        low, high = (0, 255) if spec.dtype is np.uint8 else (-np.inf, np.inf)
        shape = (config.observation.frame_stack, *spec.shape)
        self.observation_space = gym.spaces.Box(low, high, shape, dtype=spec.dtype)
        env = self._runner.env
        self._action_list = (
            env.action_list if isinstance(env, GymEnv) else Actions(gym.spaces.Discrete(len(env.actions)), 2)
        )
        self.action_space = self._action_list.space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._runner.reset(int(self.np_random.integers(2**31)) if seed is None else seed)
        return self._runner.state, self._info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        outcome = self._runner.step(self._action_list.index_of(action))
        truncated = outcome.done and not outcome.terminal
        return self._runner.state, outcome.raw_reward, outcome.terminal, truncated, self._info()

    def _info(self) -> dict[str, Any]:
        return {} if self._runner.env.mask is None else {MASK_KEY: self._runner.env.mask}

    def render(self) -> Any:
        return self._runner.env.render()

    def close(self) -> None:
        self._runner.env.close()


def load_agent(source: str | PathLike[str] | bytes) -> TrainedAgent:
    """From an exported .safetensors, or from the newest checkpoint of a run's archive.

    Import the code that registers your own environment or network first.
    """
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        config, weights = _read(file)
    return TrainedAgent(config, safetensors.torch.load(weights))


def _read(file: IO[bytes]) -> tuple[RunConfig, bytes]:
    if not is_zipfile(file):
        file.seek(0)
        content = file.read()
        return read_agent(content)[0], content
    archive = RunArchive(Upload(file, most_bytes=2**63))
    if not archive.header.checkpoints:
        raise ValueError("the run was exported before its first checkpoint")
    return archive.header.run.config, archive.weights(archive.header.checkpoints[-1])
