"""A preset's values for one environment, from what a trial episode shows it to be."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from qscope.config.environment import PixelObservation, StateObservation
from qscope.config.merging import merge
from qscope.config.presets import preset_values
from qscope.config.presets.task import Task
from qscope.config.run import RunConfig
from qscope.envs.adapter.defaults import choose_observation, image_settings, is_discrete, text_parts
from qscope.envs.adapter.images import is_photo
from qscope.envs.adapter.trial import SLOW_STEP_SECONDS, Trial, try_env
from qscope.envs.atari import registered_stickiness
from qscope.envs.atari_margins import find_margins
from qscope.envs.registry import close_gym_env, family_of, find_spec, make_gym_env
from qscope.learning.hardware import resolve_device

_MOST_REPLAY_VALUES = 2**30
_PIXEL_SETTINGS = PixelObservation.model_fields.keys() - StateObservation.model_fields.keys()


def preset_for(basics: RunConfig, request: Mapping[str, Any]) -> dict[str, Any]:
    """It also follows the kinds of observation and network that the request asks for."""

    def given(section: str, key: str, expected: type) -> Any:
        values = request.get(section)
        return values.get(key) if isinstance(values, dict) and isinstance(values.get(key), expected) else None

    spec, kind, network = (
        find_spec(basics.env),
        given("observation", "kind", str),
        given("network", "kind", str),
    )
    on_gpu = resolve_device(basics.device).startswith("cuda")
    task = Task(spec.id, frame_size=given("observation", "size", int), approximator=network, on_gpu=on_gpu)
    task = replace(task, optimizer=given("optimizer", "kind", str) or task.optimizer)
    if family_of(spec) == "atari":
        task = replace(task, atari=True, pixels=kind != "state", sticky_actions=registered_stickiness(spec))
        # The other presets keep to their sources.
        margins = find_margins(spec.kwargs["game"]) if basics.preset == "quick" and task.pixels else {}
        return merge(preset_values(basics.preset, task), {"observation": margins})

    kwargs = preset_values(basics.preset, task).get("env_kwargs", {}) | basics.env_kwargs
    trial = trial_of(basics.model_copy(update={"env_kwargs": kwargs}))
    is_custom = family_of(spec) == "custom"
    # A photo goes through `pixels` if it is CarRacing's, or if the request gives one of that kind's settings.
    has_pixel_setting = any(given("observation", key, object) is not None for key in _PIXEL_SETTINGS)
    if (
        not kind
        and is_photo(trial.parts[0].space)
        and not trial.parts[0].path
        and (has_pixel_setting or not is_custom)
    ):
        kind = "pixels"
    kind = kind or choose_observation(trial, network)
    shape, observation = (kind == "image" and image_settings(trial)) or (None, {})
    is_slow = is_custom and trial.seconds_per_step > SLOW_STEP_SECONDS
    task = replace(
        task,
        pixels=kind == "pixels",
        discrete_states=is_discrete(trial, bool(observation.get("codes"))),
        image=shape,
        is_slow=is_slow,
        hides_motion=trial.hides_motion,
    )
    adapted = {
        "observation": observation | {"leave_out": text_parts(trial)},
        "actions": {"bins": trial.bins, "masks": trial.has_masks},
    }
    values = merge(preset_values(basics.preset, task), adapted)
    if shape:  # at their own size, frames may be far larger than those that the preset has in mind
        most = _MOST_REPLAY_VALUES // math.prod(shape)
        values = merge(values, {"replay": {"capacity": min(most, values["replay"]["capacity"])}})
    return values


def trial_of(config: RunConfig) -> Trial:
    return _try(config.model_dump_json(include={"env", "env_kwargs", "wrappers", "max_episode_steps"}))


@lru_cache(maxsize=256)
def _try(settings: str) -> Trial:
    config = RunConfig.model_validate_json(settings)
    spec = find_spec(config.env)
    env, is_custom = make_gym_env(spec, config.env_kwargs, config.wrappers), family_of(spec) == "custom"
    try:
        return try_env(
            env, spec.id, needs_cap=is_custom and not (spec.max_episode_steps or config.max_episode_steps)
        )
    finally:
        close_gym_env(env, spec)
