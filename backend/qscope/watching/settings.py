"""A user's own config: as text to show, and as those of qscope's settings that it is known to give."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

from qscope.config.merging import merge
from qscope.config.paths import nest
from qscope.config.resolving import resolve
from qscope.config.run import RunConfig
from qscope.errors import InputError, refuse
from qscope.protocol.rest.resources import MAX_CONFIG_KEYS, MAX_CONFIG_TEXT

# What the PyTorch tutorial, CleanRL and Stable-Baselines3 call each setting, in lower case.
_NAMES = {
    "total_steps": "total_steps total_timesteps",
    "seed": "seed",
    "gamma": "gamma discount",
    "batch_size": "batch_size",
    "learning_starts": "learning_starts",
    "train_every": "train_every train_frequency train_freq",
    "gradient_steps": "gradient_steps",
    "n_step": "n_step n_steps",
    "max_grad_norm": "max_grad_norm",
    "optimizer.lr": "lr learning_rate",
    "replay.capacity": "buffer_size memory_size",
    "exploration.end": "eps_end end_e exploration_final_eps",
    "target.every": "target_network_frequency target_update_interval",
    "target.tau": "tau",
}


def _items(config: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    values = config if isinstance(config, Mapping) else getattr(config, "__dict__", None)
    if values is None:
        raise refuse("config", f"should be a dict, a dataclass or a namespace, not {type(config).__name__}")
    for key, value in values.items():
        if isinstance(value, Mapping) and value and prefix.count(".") < 3:
            yield from _items(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def as_text(config: object) -> dict[str, str]:
    if len(items := list(_items(config))) > MAX_CONFIG_KEYS:
        raise refuse("config", f"has {len(items):,} values, and the limit is {MAX_CONFIG_KEYS}")
    return {printable(key, MAX_CONFIG_TEXT): printable(value, MAX_CONFIG_TEXT) for key, value in items}


def printable(value: object, length: int) -> str:
    """JSON cannot hold a lone surrogate, which a path or a traceback may have."""
    return str(value)[-length:].encode(errors="replace").decode()


def known_settings(config: object) -> dict[str, Any]:
    """Any value that qscope's own setting would refuse is left out."""
    given = {key.lower(): value for key, value in _items(config) if isinstance(value, Real)}
    found = {path: given[name] for path, names in _NAMES.items() for name in names.split() if name in given}
    settings: dict[str, Any] = {}
    for path, value in found.items():
        number: float = float(value)
        change = nest(path, int(number) if number.is_integer() else number)
        if path == "target.tau":
            if number == 1 or "target.every" in found:  # a copy, or a mix of the two that qscope lacks
                continue
            change["target"]["kind"] = "soft"
        with suppress(InputError):
            resolve(RunConfig(env="").model_dump(), change)
            settings = merge(settings, change)
    return settings
