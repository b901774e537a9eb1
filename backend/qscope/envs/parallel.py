"""Environments in other processes, which step while the trainer learns."""

import os
import pickle
import sys
import traceback
from contextlib import suppress
from typing import Any

import cloudpickle
import gymnasium as gym

from qscope.child_process import connect_to_parent, start_child
from qscope.config.run import RunConfig
from qscope.envs.base import Env, Observation, Picture
from qscope.envs.registry import find_spec
from qscope.envs.runner import make_env
from qscope.user_code import IMPORTED, import_user_code, summarize

_DESCRIPTION = [
    "observation_spec",
    "actions",
    "steps_per_second",
    "max_steps",
    "sees",
    "does",
    "feature_names",
    "gives_own_image",
]


class EnvProcessLostError(Exception):
    """A process that ran environments has ended."""


def make_envs(config: RunConfig) -> list[Env]:
    assert isinstance(config.env_processes, int)
    if not config.env_processes:
        return [make_env(config) for _ in range(config.num_envs)]
    # Dealt out in turn, so that every process works on the environments that are waited for first.
    count = config.env_processes
    processes = [EnvProcess(config, range(first, config.num_envs, count)) for first in range(count)]
    return [RemoteEnv(processes[env_index % count], env_index) for env_index in range(config.num_envs)]


class EnvProcess:
    """A child process that calls its environments, a round to a message. It ends when its input closes."""

    def __init__(self, config: RunConfig, env_indexes: range) -> None:
        self._process, self._pipe = start_child(__name__)
        self._env_count = len(env_indexes)
        self._calls: dict[int, tuple[Any, ...]] = {}  # not sent yet; this and the answers are by environment
        self._answers: dict[int, Any] = {}
        spec = cloudpickle.dumps(find_spec(config.env))  # a notebook's environment is in no module
        self._pipe.send((sys.path, IMPORTED, spec, config, env_indexes))

    def ask(self, env_index: int, *call: Any) -> None:
        """Calls are sent once every environment has one, or when an answer is wanted."""
        self._calls[env_index] = call
        if len(self._calls) == self._env_count:
            self._send()

    def _send(self) -> None:
        calls, self._calls = self._calls, {}
        try:
            self._pipe.send(calls)
        except OSError as error:
            raise EnvProcessLostError from error

    def answer(self, env_index: int) -> Any:
        if self._calls:
            self._send()
        try:
            while env_index not in self._answers:
                self._answers |= self._pipe.recv()
        except EOFError as error:
            raise EnvProcessLostError from error
        if isinstance(answer := self._answers.pop(env_index), Exception):
            raise answer
        return answer

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


class RemoteEnv(Env):
    def __init__(self, process: EnvProcess, env_index: int) -> None:
        self._process, self._env_index = process, env_index
        self._is_stepping = False
        for name in _DESCRIPTION:
            setattr(self, name, self._call("__getattribute__", name))

    def _call(self, *call: Any) -> Any:
        self._process.ask(self._env_index, *call)
        return self._answer()

    def _answer(self) -> Any:
        result, self.mask, self.info = self._process.answer(self._env_index)
        return result

    def anticipate(self, action: int) -> None:
        self._process.ask(self._env_index, "step", action)
        self._is_stepping = True

    def step(self, action: int) -> tuple[Observation, float, bool, bool, bool]:
        if not self._is_stepping:  # a run resumed in the middle of a round
            self.anticipate(action)
        self._is_stepping = False
        result: tuple[Observation, float, bool, bool, bool] = self._answer()
        return result

    def reset(self, seed: int) -> Observation:
        frame: Observation = self._call("reset", seed)
        return frame

    def render(self) -> Picture:
        picture: Picture = self._call("render")
        return picture

    def frame_of(self, observation: Any) -> Observation:
        frame: Observation = self._call("frame_of", observation)
        return frame

    def close(self) -> None:
        self._process.close()


def _serve() -> None:
    pipe = connect_to_parent()
    with suppress(EOFError, BrokenPipeError):
        sys.path[:], imports, spec, config, env_indexes = pipe.recv()
        envs: dict[int, Env] = {}
        while True:
            answers: dict[int, object] = {}
            for env_index, (method, *arguments) in pipe.recv().items():
                try:
                    if not envs:
                        import_user_code(imports)
                        gym.registry.setdefault(config.env, pickle.loads(spec))
                        envs = {index: make_env(config) for index in env_indexes}
                    env = envs[env_index]
                    answers[env_index] = getattr(env, method)(*arguments), env.mask, env.info
                except Exception as error:
                    traceback.print_exc()  # into the run's log
                    answers[env_index] = RuntimeError(summarize(error))
            pipe.send(answers)
    os._exit(0)  # with nobody reading, there is nothing left to flush


if __name__ == "__main__":
    _serve()
