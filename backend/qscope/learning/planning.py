"""Checking a request against its environment and this machine, and working out what it will cost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import nn

from qscope.envs.catalogue import describe
from qscope.envs.game import make_world
from qscope.envs.registry import family_of, find_spec, make_env
from qscope.envs.spaces import flat_spec, is_image
from qscope.envs.world import FrameSpec
from qscope.learning.hardware import has_bfloat16, memory_device, resolve_device
from qscope.learning.networks.building import build_network
from qscope.learning.replay.memory import MemoryLayout
from qscope.schema.config import RunConfig
from qscope.schema.forking import weight_conflicts
from qscope.schema.limits import MAX_NAME_LENGTH
from qscope.schema.merging import merge
from qscope.schema.plan import Plan
from qscope.schema.presets import preset_values
from qscope.schema.problems import InputError, refuse
from qscope.schema.resolving import check_plain_data, resolve, validate
from qscope.schema.task import Task

_PROCESS_BYTES = 400 * 2**20  # Python, torch and an environment, before anything is stored
_CUDA_CONTEXT_BYTES = 700 * 2**20
_PARAMETERS_WORTH_THREADS = 1_000_000
_MOST_AUTO_THREADS = 8


@dataclass(frozen=True)
class _Interface:
    """How an environment meets a network."""

    spec: FrameSpec
    actions: list[str]
    max_steps: int


def plan(request: Mapping[str, Any], cores: int | None = None) -> Plan:
    """Resolve a partial config over its preset. Raises `InputError`, naming the field at fault."""
    check_plain_data(request)
    if "env" not in request:
        validate(request)  # raises, and also points out a misspelt "env"
    basics = validate(
        {key: request[key] for key in ("env", "env_kwargs", "preset", "device") if key in request}
    )
    env = find_spec(basics.env).id
    preset = preset_values(basics.preset, _task(env, basics, request))
    return _finish(resolve(preset, {**request, "env": env}), cores)


def plan_fork(parent: RunConfig, step: int, changes: Mapping[str, Any], cores: int | None = None) -> Plan:
    check_plain_data(changes)
    name = f"{parent.name[: MAX_NAME_LENGTH - 30]} · fork at {step:,}"
    config = resolve(merge(parent.model_dump(), {"name": name}), changes)
    if config.preset != parent.preset:
        raise refuse("preset", "a fork starts from its parent's settings; change them one by one")
    if config.total_steps <= step:
        raise refuse("total_steps", f"counts from 0, so it must be above the checkpoint's step, {step:,}")
    if problems := weight_conflicts(parent, config):
        raise InputError(*problems)
    child = _finish(config.model_copy(update={"env": find_spec(config.env).id}), cores)
    before, after = _interface(parent), _interface(child.config)
    if (before.spec.shape, len(before.actions)) != (after.spec.shape, len(after.actions)):
        field = next(
            key for key in ("env", "env_kwargs", "atari") if getattr(parent, key) != getattr(config, key)
        )
        raise refuse(
            field,
            f"the checkpoint maps observations of shape {list(before.spec.shape)} to {len(before.actions)} "
            f"actions, and this gives {list(after.spec.shape)} and {len(after.actions)}",
        )
    return child


def _task(env: str, basics: RunConfig, request: Mapping[str, Any]) -> Task:
    def kind_of(section: str) -> str | None:
        given = request.get(section)
        return str(given["kind"]) if isinstance(given, dict) and "kind" in given else None

    spec = find_spec(env)
    atari = has_pixels = family_of(spec) == "atari"
    discrete_states = False
    if not atari:
        kwargs = preset_values(basics.preset, Task(env)).get("env_kwargs", {}) | basics.env_kwargs
        with make_env(spec, kwargs) as made:
            space = made.observation_space
        has_pixels = is_image(space)
        discrete_states = not has_pixels and all(feature.categories for feature in flat_spec(space).features)
    pixels = has_pixels if kind_of("observation") is None else kind_of("observation") == "pixels"
    gpu = resolve_device(basics.device).startswith("cuda")
    return Task(env, atari, pixels, discrete_states, kind_of("network"), gpu)


def _interface(config: RunConfig) -> _Interface:
    settings = {"env", "env_kwargs", "observation", "atari", "max_episode_steps"}
    return _probe(config.model_dump_json(include=settings))


@lru_cache(maxsize=256)  # an experiment asks about one environment many times, and a ROM loads slowly
def _probe(settings: str) -> _Interface:
    world = make_world(RunConfig.model_validate_json(settings))
    world.close()
    return _Interface(world.frame_spec, world.actions, world.max_steps)


def _finish(config: RunConfig, cores: int | None) -> Plan:
    """Settle the `auto` values, once: from the config and the machine, but never from its load."""
    environment = describe(find_spec(config.env))
    if environment.family != "atari" and config.atari:
        if config.atari.model_dump() != type(config.atari)().model_dump():
            raise refuse("atari", f"applies only to Atari games, and {config.env} is not one")
        config = config.model_copy(update={"atari": None})
    if environment.family == "atari" and not config.atari:
        raise refuse("atari", "cannot be null for an Atari game")

    interface = _interface(config)
    network = build_network(config, interface.spec, len(interface.actions))
    parameters = sum(parameter.numel() for parameter in network.parameters())
    device, is_cnn = resolve_device(config.device), config.network.kind == "cnn"
    if config.precision == "bfloat16" and not is_cnn:
        raise refuse("precision", "bfloat16 applies only to a CNN; use auto or float32")
    settled: dict[str, Any] = {"device": device}
    if config.precision == "auto":
        settled["precision"] = "bfloat16" if is_cnn and has_bfloat16(device) else "float32"
    if config.threads == "auto":
        worth_threads = is_cnn and device == "cpu" and parameters >= _PARAMETERS_WORTH_THREADS
        settled["threads"] = min(cores or torch.get_num_threads(), _MOST_AUTO_THREADS) if worth_threads else 1
    if not config.atari:
        settled["max_episode_steps"] = interface.max_steps
    config = config.model_copy(update=settled)
    memory, gpu_memory, disk = _costs(config, interface.spec, network, parameters)
    return Plan(
        config=config,
        environment=environment,
        actions=interface.actions,
        parameters=parameters,
        memory_bytes=memory,
        gpu_memory_bytes=gpu_memory,
        disk_bytes=disk,
    )


def _costs(
    config: RunConfig, spec: FrameSpec, network: nn.Sequential, parameters: int
) -> tuple[int, int, int]:
    """Estimates of memory, GPU memory and disk, in bytes."""
    layout = MemoryLayout(config, spec)
    replay = layout.bytes + (24 * layout.capacity if config.replay.kind == "prioritized" else 0)
    x = torch.zeros(1, config.observation.frame_stack, *spec.shape)
    values_per_state = 2 * x.numel()
    with torch.no_grad():
        for layer in network:
            values_per_state += (x := layer(x)).numel()
    # Two networks with their gradients, the optimiser's averages, and a snapshot's copies of those.
    learner = 4 * (12 * parameters + 3 * config.batch_size * values_per_state)
    memory = _PROCESS_BYTES + replay + learner + config.num_envs * 2**21
    gpu_memory = 0
    if config.device.startswith("cuda"):
        gpu_memory = (
            _CUDA_CONTEXT_BYTES + learner + replay * (memory_device(config, layout.bytes).type == "cuda")
        )

    assert config.checkpoint.every
    stored_replay = replay * min(1, config.total_steps / layout.capacity) / (15 if config.atari else 1.5)
    kept_weights = min(50, math.ceil(config.total_steps / config.checkpoint.every)) + 8  # two full states
    history = 2 * config.total_steps + 1000 * config.total_steps // (config.metrics_every or 1)
    return memory, gpu_memory, int(stored_replay + 4 * parameters * kept_weights + history)
