"""Checking a request against its environment and this machine."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch

from qscope.config.environment import ImageObservation, PixelObservation
from qscope.config.forking import restart_schedules, weight_conflicts
from qscope.config.merging import merge
from qscope.config.reading.requests import read_request
from qscope.config.resolving import resolve, validate
from qscope.config.run import RunConfig
from qscope.envs.adapter.trial import SEED
from qscope.envs.atari import registered_stickiness
from qscope.envs.base import ObservationSpec
from qscope.envs.catalogue import describe
from qscope.envs.gym_env import GymEnv
from qscope.envs.registry import find_spec
from qscope.envs.runner import make_env, settings_of
from qscope.errors import InputError, refuse
from qscope.learning.costs import estimate_costs
from qscope.learning.custom.trial import resolve_parts, try_parts
from qscope.learning.defaults import preset_for, trial_of
from qscope.learning.hardware import resolve_hardware
from qscope.learning.networks.building import Blueprint
from qscope.protocol.rest.plan import Plan


@dataclass(frozen=True)
class _Interface:
    """How an environment meets a network."""

    spec: ObservationSpec
    actions: list[str]
    max_steps: int
    sees: str
    does: str


def plan(request: Mapping[str, Any], cores: int | None = None) -> Plan:
    """Resolve a partial config over its preset. Raises `InputError`, naming the field at fault."""
    request = read_request(request)
    if "env" not in request:
        validate(request)  # raises, and also points out a misspelt "env"
    basics = validate(
        {
            key: request[key]
            for key in ("env", "env_kwargs", "wrappers", "max_episode_steps", "preset", "device")
            if key in request
        }
    )
    basics = basics.model_copy(update={"env": find_spec(basics.env).id})
    return _finish(resolve(preset_for(basics, request), {**request, "env": basics.env}), cores)


def plan_fork(parent: RunConfig, step: int, changes: Mapping[str, Any], cores: int | None = None) -> Plan:
    changes = read_request(changes)
    # Values that were worked out from a changed setting are worked out again.
    follows: dict[str, Any] = {}
    if changes.get("num_envs", parent.num_envs) != parent.num_envs:
        follows["env_processes"] = "auto"
    if changes.get("env", parent.env) != parent.env:
        follows["max_episode_steps"] = None
        if parent.atari:
            follows["atari"] = _protocol_on(validate({"env": changes["env"]}).env, parent)
    config = resolve(merge(parent.model_dump(), follows), changes)
    if config.preset != parent.preset:
        raise refuse("preset", "a fork starts from its parent's settings; change them one by one")
    if config.total_steps <= step:
        raise refuse("total_steps", f"counts from 0, so it must be above the checkpoint's step, {step:,}")
    if problems := weight_conflicts(parent, config):
        raise InputError(*problems)
    config = validate(restart_schedules(config, step, changes))
    child = _finish(config.model_copy(update={"env": find_spec(config.env).id}), cores)
    before, after = _interface(parent), _interface(child.config)
    if (before.spec.shape, len(before.actions)) != (after.spec.shape, len(after.actions)):
        field = next(
            key
            for key in ("env", "env_kwargs", "wrappers", "actions", "atari")
            if getattr(parent, key) != getattr(config, key)
        )
        raise refuse(
            field,
            f"the checkpoint maps observations of shape {list(before.spec.shape)} to {len(before.actions)} "
            f"actions, and this gives {list(after.spec.shape)} and {len(after.actions)}",
        )
    return child


def _protocol_on(env: str, parent: RunConfig) -> dict[str, float]:
    """Stickiness that followed the parent's id follows the new one. Any other was chosen, and stays."""
    before, after = (registered_stickiness(find_spec(name)) for name in (parent.env, env))
    return {"sticky_actions": after} if parent.atari and parent.atari.sticky_actions == before else {}


def _interface(config: RunConfig) -> _Interface:
    return _probe(settings_of(config))


@lru_cache(maxsize=256)  # an experiment asks about one environment many times, and a ROM loads slowly
def _probe(settings: str) -> _Interface:
    config = RunConfig.model_validate_json(settings)
    env = make_env(config)
    with closing(env):
        if isinstance(env, GymEnv) and isinstance(config.observation, PixelObservation):
            env.reset(SEED)  # to see that it has a screen
        return _Interface(env.observation_spec, env.actions, env.max_steps, env.sees, env.does)


def _finish(config: RunConfig, cores: int | None) -> Plan:
    environment = describe(find_spec(config.env), config)
    if environment.family != "atari" and config.atari:
        if config.atari.model_dump() != type(config.atari)().model_dump():
            raise refuse("atari", f"applies only to Atari games, and {config.env} is not one")
        config = config.model_copy(update={"atari": None})
    if environment.family == "atari" and not config.atari:
        raise refuse("atari", "cannot be null for an Atari game")

    if config.atari and (
        config.wrappers or config.actions.masks or isinstance(config.observation, ImageObservation)
    ):
        field = (
            "wrappers" if config.wrappers else "actions.masks" if config.actions.masks else "observation.kind"
        )
        raise refuse(
            field, "does not apply to Atari games, which the atari section and kind: pixels preprocess"
        )
    trial = None if config.atari else trial_of(config)
    if trial and not config.max_episode_steps:
        config = config.model_copy(update={"max_episode_steps": trial.episode_cap or None})

    interface = _interface(config)
    config = resolve_parts(config)
    try_parts(config, interface.spec, len(interface.actions))
    blueprint = Blueprint(config, interface.spec, len(interface.actions))
    cores = cores or torch.get_num_threads()
    config = resolve_hardware(config, blueprint.parameters, cores, trial.seconds_per_step if trial else 0)
    if not config.atari:
        config = config.model_copy(update={"max_episode_steps": interface.max_steps})
    costs = estimate_costs(config, interface.spec, blueprint)
    return Plan(
        config=config,
        environment=environment,
        actions=interface.actions,
        sees=interface.sees,
        does=interface.does,
        parameters=blueprint.parameters,
        memory_bytes=sum(costs.memory.values()),
        gpu_memory_bytes=sum(costs.gpu_memory.values()),
        disk_bytes=sum(costs.disk.values()),
        costs=costs,
    )
