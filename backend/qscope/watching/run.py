"""`qscope.watch`, and the run that it returns."""

from collections.abc import Mapping
from functools import partial
from types import TracebackType
from typing import Any, Self

import gymnasium as gym
from torch import nn

from qscope.client.client import Client, Place
from qscope.client.run import RunHandle
from qscope.errors import refuse
from qscope.formats.conversion.environment import is_sb3
from qscope.formats.conversion.q_function import Preprocess
from qscope.watching.watcher import Watcher
from qscope.watching.wrappers import Transparent, WatchedEnv, WatchedVectorEnv


class WatchedRun(RunHandle):
    """Step `env` in place of your own. Like any run's handle, it has `id`, `link`, `fork` and the rest."""

    def __init__(self, watcher: Watcher, env: Any) -> None:
        super().__init__(watcher.connection, watcher.run)
        self._watcher, self.env = watcher, env

    def log(self, metrics: Mapping[str, Any] = {}, /, **named: Any) -> None:
        """Numbers, arrays or tensors, at the current step. None is passed over."""
        if (tracker := self._watcher.tracker).is_on:
            tracker.window.log({**metrics, **named} if metrics else named)

    def finish(self) -> None:
        """Save the last weights, and send what is left. A script that ends does this by itself."""
        self._watcher.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        self._watcher.finish(error)


def watch(
    env: gym.Env[Any, Any] | gym.vector.VectorEnv[Any, Any, Any],
    q_network: nn.Module | None = None,
    *,
    name: str | None = None,
    config: object = None,
    preprocess: Preprocess | None = None,
    url: str | None = None,
    token: str | None = None,
    data_dir: Place | None = None,
) -> WatchedRun:
    """Show your own training loop on the dashboard, and print its link. The loop must step `run.env`.

    `config` is a dict, a dataclass or a namespace; the TD error takes its `gamma`. `preprocess` turns one
    observation into the network's input, and must keep no state. The server is found as by `connect`.
    """
    if is_sb3(env):
        raise refuse("env", "for Stable-Baselines3, pass callback=qscope.sb3.Watch() to `learn`")
    env = env.env if isinstance(env, Transparent) else env
    make_client = partial(Client, url, token, data_dir=data_dir)
    watcher = Watcher(env, q_network, name, {} if config is None else config, preprocess, make_client)
    tracker, described = watcher.tracker, watcher.env
    watched = (
        WatchedVectorEnv(env, tracker, bool(described.copies))
        if described.is_vector
        else WatchedEnv(env, tracker, 0, described.is_atari)
    )
    watcher.end_with(watched)
    return WatchedRun(watcher, watched)
