"""What an unknown key may have meant: a setting misspelt or misplaced, or another library's name for one."""

from collections.abc import Sequence

from qscope.config.merging import KINDS, SETTINGS, sections_of
from qscope.config.section import Section
from qscope.errors import nearest, unknown

# The names in Stable-Baselines3's DQN, in its Zoo's files and in CleanRL's dqn.py.
_OTHER_NAMES = {
    "env": ("env_id",),
    "name": ("exp_name", "tb_log_name"),
    "total_steps": ("n_timesteps", "total_timesteps"),
    "num_envs": ("n_envs",),
    "n_step": ("n_steps",),
    "train_every": ("train_freq", "train_frequency"),
    "device": ("cuda",),
    "network": ("policy_kwargs",),
    "network.kind": ("policy",),
    "network.hidden": ("net_arch",),
    "network.activation": ("activation_fn",),
    "head.atoms": ("n_atoms", "num_atoms"),
    "head.low": ("v_min",),
    "head.high": ("v_max",),
    "head.quantiles": ("n_quantiles",),
    "optimizer": ("optimizer_kwargs",),
    "optimizer.kind": ("optimizer_class",),
    "optimizer.lr": ("learning_rate",),
    "replay": ("replay_buffer_kwargs",),
    "replay.kind": ("replay_buffer_class",),
    "replay.capacity": ("buffer_size",),
    "target.every": ("target_update_interval", "target_network_frequency"),
    "exploration.start": ("exploration_initial_eps", "start_e"),
    "exploration.end": ("exploration_final_eps", "end_e", "epsilon"),
    "exploration.steps": ("exploration_fraction",),
}
_NOTES = {
    "exploration_fraction": " It counts steps, so multiply the fraction by total_steps.",
    "tau": " It needs target.kind: soft. A tau of 1 is target.kind: hard.",
}


def explain_unknown_setting(path: Sequence[str], section: type[Section]) -> str:
    """`path` is where the key was found in a run config, and `section` is the model there."""
    *parents, key = path
    kinds = KINDS.get(".".join(parents), {})
    if owners := [kind for kind, other in kinds.items() if key in other.model_fields]:
        return f"applies only when {parents[0]}.kind is {' or '.join(owners)}"

    here = "".join(f"{parent}." for parent in parents)
    meanings = {name: [setting] for setting, names in _OTHER_NAMES.items() for name in names}
    for setting in SETTINGS:
        meanings.setdefault(setting.rpartition(".")[2], []).append(setting)
    meanings |= {name: [here + name] for name in section.model_fields}
    name = nearest(key.replace("-", "_").rpartition(".")[2], meanings)
    if name is None or len(meanings[name]) > 2:
        return unknown("setting", key, ())

    def show(setting: str) -> str:
        return repr(setting.removeprefix(here)) + " at the top level" * bool(here and "." not in setting)

    meant = " or ".join(map(show, meanings[name]))
    return f"unknown setting {key[:80]!r}; did you mean {meant}?{_NOTES.get(name, '')}"


def explain_unknown_key(model: type[Section], location: Sequence[int | str]) -> str:
    """For any other document, given pydantic's location of the key within `model`."""
    for part in location[:-1]:
        if field := model.model_fields.get(str(part)):
            model = next(iter(sections_of(field.annotation)), model)
    return unknown("key", location[-1], model.model_fields)
