"""The environments on offer, described for people."""

import re

from gymnasium.envs.registration import EnvSpec

from qscope.config.run import RunConfig
from qscope.envs.notes import NOTES, Notes
from qscope.envs.reference_scores import reference_scores
from qscope.envs.registry import MissingExtraError, family_of, is_mujoco, make_gym_env, registered
from qscope.errors import InputError
from qscope.protocol.rest.plan import Environment

_JAX_TWINS = ("phys2d", "tabular")  # namespaces that repeat other environments


def describe(spec: EnvSpec, config: RunConfig | None = None) -> Environment:
    """Published scores are those for the protocol in `config`, or else for the id's own."""
    family = family_of(spec)
    name = spec.name.removesuffix("NoFrameskip")
    return Environment(
        id=spec.id,
        title=re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if family == "atari" else name,
        family=family,
        description=NOTES.get(name, Notes()).description,
        solved_score=spec.reward_threshold,
        reference=reference_scores(spec, config) if family == "atari" else None,
    )


def list_environments() -> list[Environment]:
    """One entry for each task that DQN can learn: its newest version, and one spelling of each Atari game."""
    newest = {(spec.namespace, spec.name): spec for spec in registered().values()}
    entries = [entry for spec in newest.values() if _is_offered(spec, entry := describe(spec))]
    return sorted(entries, key=lambda entry: entry.family == "atari")


def _is_offered(spec: EnvSpec, entry: Environment) -> bool:
    if entry.family == "atari":
        return spec.namespace == "ALE"
    is_unknown_box2d = entry.family == "box2d" and spec.name not in NOTES
    if spec.namespace in _JAX_TWINS or is_mujoco(spec) or is_unknown_box2d:
        return False
    try:
        if entry.family != "custom":  # a package may register hundreds, each slow to make
            make_gym_env(spec, {}).close()
    except InputError as error:
        entry.unavailable = error.problems[0].cause
        return isinstance(error.__cause__, MissingExtraError)
    return True
