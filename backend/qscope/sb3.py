"""Watching Stable-Baselines3: `model.learn(10_000, callback=qscope.sb3.Watch())`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor, nn

from qscope.client.client import Client, Place
from qscope.errors import refuse
from qscope.watching.run import WatchedRun
from qscope.watching.watcher import Watcher
from qscope.watching.wrappers import record_from_outside

_SETTINGS = """seed gamma learning_rate batch_size buffer_size learning_starts gradient_steps n_steps tau
    target_update_interval max_grad_norm exploration_initial_eps exploration_final_eps exploration_fraction"""
_METRICS = {"loss": "train/loss", "learning_rate": "train/learning_rate"}


class _MeanOfQuantiles(nn.Module):
    def __init__(self, quantile_net: nn.Module) -> None:
        super().__init__()
        self.quantile_net = quantile_net

    def forward(self, observations: Any) -> Tensor:
        return self.quantile_net(observations).mean(1)  # type: ignore[no-any-return]


class Watch(BaseCallback):
    """For DQN, and sb3-contrib's QR-DQN. Each `learn` is one run, which is `run` from its start."""

    run: WatchedRun

    def __init__(
        self,
        name: str | None = None,
        config: Mapping[str, Any] = {},
        *,
        url: str | None = None,
        token: str | None = None,
        data_dir: Place | None = None,
    ) -> None:
        super().__init__()
        self._name, self._config = name, config
        self._make_client = partial(Client, url, token, data_dir=data_dir)

    def _on_training_start(self) -> None:
        model: Any = self.model
        policy, quantiles = model.policy, getattr(model.policy, "n_quantiles", None)
        if not hasattr(policy, "quantile_net" if quantiles else "q_net"):
            raise refuse("model", f"{type(model).__name__} has no Q-network; qscope watches DQN and QR-DQN")
        config = {key: getattr(model, key) for key in _SETTINGS.split() if hasattr(model, key)}
        config["total_timesteps"] = model._total_timesteps - model.num_timesteps
        if model.train_freq.unit.value == "step":
            config["train_freq"] = model.train_freq.frequency
        self._watcher = watcher = Watcher(
            self.training_env,
            _MeanOfQuantiles(policy.quantile_net) if quantiles else policy.q_net,
            name=self._name,
            config=config | dict(self._config),
            preprocess=lambda observation: obs_as_tensor(_as_batch(observation), policy.device),
            make_client=self._make_client,
            quantiles=quantiles,
        )
        watcher.end_with(self)
        self.run, self._updates = WatchedRun(watcher, self.training_env), model._n_updates
        watcher.tracker.observations = model._last_obs
        watcher.tracker.before_step()

    def _on_rollout_start(self) -> None:
        model: Any = self.model
        if model._n_updates > self._updates:
            self._updates, values = model._n_updates, self.logger.name_to_value
            self.run.log({name: values.get(key) for name, key in _METRICS.items()})
        self.run.log(epsilon=model.exploration_rate if model.num_timesteps >= model.learning_starts else 1.0)

    def _on_step(self) -> bool:
        tracker, given = self._watcher.tracker, self.locals
        actions, rewards, dones = given["actions"], given["rewards"], given["dones"]
        if not self._watcher.env.copies:
            record_from_outside(tracker, actions, rewards, dones, resets_next=False)
        is_cut_off = given["infos"][0].get("TimeLimit.truncated", False)
        tracker.after_step(actions, given["new_obs"], rewards, [dones[0] and not is_cut_off], [is_cut_off])
        tracker.before_step()
        return True

    def _on_training_end(self) -> None:
        self.run.finish()


def _as_batch(observation: Any) -> Any:
    if isinstance(observation, dict):
        return {key: _as_batch(each) for key, each in observation.items()}
    return np.array(observation)[None]
