"""Playing a new environment for a moment, to check it against its declarations and to learn what it is."""

import math
import random
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from qscope.envs.adapter.actions import Actions, find_mask, suggest_bins
from qscope.envs.adapter.hidden_state import Rollout, hides_motion
from qscope.envs.adapter.parts import Part, Path, parts_of
from qscope.errors import refuse

SEED = 2**29  # neither a training nor an evaluation episode
SLOW_STEP_SECONDS = 0.005
_CHECKED_STEPS = 8
_STEPS_FOR_MOTION, _MOST_FEATURES = 400, 64
_LONGEST_EPISODE = 30_000
_SECONDS_FOR_AN_EPISODE = 2
_CAP_IF_ENDLESS, _LEAST_CAP = 1000, 10_000


class BrokenDeclarationError(Exception):
    """Says what the environment gave, and what it should have."""


class TrialStep(NamedTuple):
    call: str  # reset or step
    observation: Any
    has_mask: bool
    seconds: float
    action: int = 0  # the one that led here


@dataclass(frozen=True)
class Trial:
    parts: list[Part]
    samples: dict[Path, list[Any]]  # for each part, the values that were seen
    bins: int
    has_masks: bool
    seconds_per_step: float
    episode_cap: int  # for an environment with no time limit
    hides_motion: bool


def _describe(value: Any) -> str:
    if isinstance(value, tuple):
        return f"{len(value)} values"
    return f"an array of shape {list(value.shape)}" if isinstance(value, np.ndarray) else f"{value!r:.60}"


def _check_value(part: Part, observation: Any, call: str) -> Any:
    """A Box's bounds are not held to: many environments overstep theirs, and Q is defined beyond them."""
    space, where = part.space, f"`{part.name}` of " * bool(part.path) + f"the observation from {call}()"
    try:
        value = part.of(observation)
    except (LookupError, TypeError):
        raise BrokenDeclarationError(f"{where} is missing, though observation_space declares it") from None
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return value
    try:
        array = np.array(value, np.float64)
    except (ValueError, TypeError):
        array = None
    squeezed_shape = tuple(side for side in space.shape or () if side != 1)
    if array is None or value is None or array.squeeze().shape != squeezed_shape:
        fault = f"is {_describe(value if array is None or not array.ndim else array)}"
    elif not np.isfinite(array).all():
        fault = "holds NaN or an infinity"
    elif np.dtype(space.dtype).kind != "f" and (array != array.round()).any():
        fault = "holds fractions, which would be cut to whole numbers"
    elif space.dtype == np.uint8 and isinstance(space, spaces.Box) and (array != array.clip(0, 255)).any():
        fault = "holds numbers that do not fit in a byte"
    elif (
        not isinstance(space, spaces.Box)
        and array.astype(space.dtype).reshape(space.shape or ()) not in space
    ):
        fault = f"is {value!r:.60}"
    else:
        return array
    raise BrokenDeclarationError(
        f"{where} {fault}, and observation_space declares {space!s:.120}; make the two agree"
    )


def _play(env: gym.Env[Any, Any], actions: Actions, number: int = 0) -> Iterator[TrialStep]:
    """One episode of random legal actions."""
    rng = random.Random(number)
    result: Any = env.reset(seed=SEED + number)
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise BrokenDeclarationError(
            f"reset() returned {_describe(result)}, and should return (observation, info)"
        )
    mask = find_mask(*result, env)
    yield TrialStep("reset", result[0], mask is not None, math.inf)
    while len(result) == 2 or not (result[2] or result[3]):
        action = rng.choice(
            range(actions.count) if mask is None else np.flatnonzero(actions.joint_mask(mask))
        )
        began = time.perf_counter()
        result = env.step(actions.for_env(action))
        seconds = time.perf_counter() - began
        if not (isinstance(result, tuple) and len(result) == 5 and isinstance(result[4], Mapping)):
            raise BrokenDeclarationError(
                f"step() returned {_describe(result)}, and should return (observation, reward, terminated, "
                "truncated, info), with a dict as info"
            )
        if (reward := np.asarray(result[1])).size != 1 or reward.dtype.kind not in "buif":
            raise BrokenDeclarationError(
                f"step() gave {_describe(result[1])} as its reward, which should be one number"
            )
        mask = find_mask(result[0], result[4], env)
        yield TrialStep("step", result[0], mask is not None, seconds, action)


def try_env(env: gym.Env[Any, Any], name: str, *, needs_cap: bool) -> Trial:
    """Raises InputError."""
    parts, bins = parts_of(env.observation_space), suggest_bins(env.action_space)
    actions = Actions(env.action_space, bins)
    steps, seen = _play(env, actions), []
    samples: dict[Path, list[Any]] = {part.path: [] for part in parts}
    try:
        for step in islice(steps, 1 + _CHECKED_STEPS):
            seen.append(step)
            for part in parts:
                samples[part.path].append(_check_value(part, step.observation, step.call))
    except BrokenDeclarationError as error:
        raise refuse("env", f"in {name}, {error}") from None
    except Exception as error:
        raise refuse(
            "env", f"{name} raised {type(error).__name__} in a trial episode: {error}"[:500]
        ) from error
    seconds = min(step.seconds for step in seen)  # a busy machine slows some steps, but not all
    cap = _episode_cap(steps, len(seen) - 1) if needs_cap else 0
    is_hidden = seconds <= SLOW_STEP_SECONDS and hides_motion(_rollouts(env, actions, parts))
    return Trial(parts, samples, bins, any(step.has_mask for step in seen), seconds, cap, is_hidden)


def _rollouts(env: gym.Env[Any, Any], actions: Actions, parts: list[Part]) -> list[Rollout]:
    """Random play, as the continuous features show it. There is none where they are absent or many."""
    boxes = [part for part in parts if isinstance(part.space, spaces.Box)]
    rollouts: list[Rollout] = []
    left = _STEPS_FOR_MOTION * (0 < sum(spaces.flatdim(part.space) for part in boxes) <= _MOST_FEATURES)
    with suppress(Exception):  # a fault this late is for the run to report
        while left > 1:
            steps = islice(_play(env, actions, len(rollouts)), min(left, _STEPS_FOR_MOTION // 4))
            seen = [
                ([np.ravel(part.of(step.observation)).astype(float) for part in boxes], step.action)
                for step in steps
            ]
            states = np.array([np.concatenate(values) for values, _ in seen])
            rollouts.append(
                (np.nan_to_num(states, posinf=0, neginf=0), np.array([action for _, action in seen[1:]]))
            )
            left -= len(seen)
    return rollouts


def _episode_cap(steps: Iterator[TrialStep], length: int) -> int:
    """High where episodes end by themselves. Where they do not, every evaluation will run into it."""
    deadline = time.monotonic() + _SECONDS_FOR_AN_EPISODE
    with suppress(Exception):  # a fault this late is for the run to report
        for _ in steps:
            length += 1
            if length >= _LONGEST_EPISODE:
                return _CAP_IF_ENDLESS
            if time.monotonic() > deadline:
                break
    return max(_LEAST_CAP, int(10 ** math.ceil(math.log10(1.5 * length))))
