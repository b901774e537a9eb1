"""What a fork may change."""

from qscope.schema.config import RunConfig
from qscope.schema.problems import Problem

# Stored transitions were made under these settings, and hold their n-step returns ready summed.
_BAKED_INTO_REPLAY = (
    "env",
    "env_kwargs",
    "observation",
    "atari",
    "gamma",
    "n_step",
    "num_envs",
    "max_episode_steps",
)


def replay_conflicts(parent: RunConfig, child: RunConfig) -> list[Problem]:
    cause = "differs from the parent's, so its replay no longer applies; fork without the replay"
    return [
        Problem(name, cause) for name in _BAKED_INTO_REPLAY if getattr(parent, name) != getattr(child, name)
    ]


def weight_conflicts(parent: RunConfig, child: RunConfig) -> list[Problem]:
    problems = []
    for name in ("network", "observation"):
        before, after = (getattr(config, name).model_dump(exclude={"init"}) for config in (parent, child))
        changed = ["kind"] if before["kind"] != after["kind"] else [k for k in after if after[k] != before[k]]
        problems += [
            Problem(
                f"{name}.{key}", f"the checkpoint's weights need {before[key]!r}; start a new run instead"
            )
            for key in changed
        ]
    return problems
