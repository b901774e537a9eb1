"""What a fork may change, and what follows from a change."""

from collections.abc import Mapping
from typing import Any

from qscope.config.merging import merge
from qscope.config.methods import Noisy, PrioritizedReplay
from qscope.config.run import RunConfig
from qscope.errors import Problem

# Stored transitions were made under these settings, and hold their n-step returns ready summed.
_BAKED_INTO_REPLAY = (
    "env",
    "env_kwargs",
    "wrappers",
    "actions",
    "observation",
    "atari",
    "gamma",
    "n_step",
    "num_envs",
    "max_episode_steps",
)


def restart_schedules(child: RunConfig, step: int, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The child's settings, with each schedule whose start was given beginning at the fork's step.

    On the parent's clock a finished run's schedules are spent, and the given value would never be used.
    """

    def is_given(section: str, *keys: str) -> bool:
        return any(key in changes.get(section, {}) for key in keys)

    remaining = child.total_steps - step
    restarts: dict[str, dict[str, int]] = {}
    if is_given("optimizer", "lr", "schedule") and child.optimizer.schedule != "constant":
        restarts["optimizer"] = {"delay": step, "decay_steps": remaining}
    if is_given("exploration", "start") and not isinstance(child.exploration, Noisy):
        restarts["exploration"] = {"delay": step, "steps": min(child.exploration.steps, remaining)}
    if is_given("replay", "beta") and isinstance(child.replay, PrioritizedReplay):
        restarts["replay"] = {"beta_delay": step, "beta_steps": remaining}
    not_given = {
        section: {key: value for key, value in values.items() if changes[section].get(key) is None}
        for section, values in restarts.items()
    }
    return merge(child.model_dump(), not_given)


def replay_conflicts(parent: RunConfig, child: RunConfig) -> list[Problem]:
    cause = "differs from the parent's, so its replay no longer applies; fork without the replay"
    return [
        Problem(name, cause) for name in _BAKED_INTO_REPLAY if getattr(parent, name) != getattr(child, name)
    ]


def weight_conflicts(parent: RunConfig, child: RunConfig) -> list[Problem]:
    not_in_weights = {"init", "kappa", "repeat", "hold"}
    has_noise = "noisy" in (parent.exploration.kind, child.exploration.kind)
    problems = []
    for name in ("network", "head", "observation", *["exploration"] * has_noise):
        before, after = (getattr(each, name).model_dump(exclude=not_in_weights) for each in (parent, child))
        changed = ["kind"] if before["kind"] != after["kind"] else [k for k in after if after[k] != before[k]]
        problems += [
            Problem(
                f"{name}.{key}", f"the checkpoint's weights need {before[key]!r}; start a new run instead"
            )
            for key in changed
        ]
    return problems
