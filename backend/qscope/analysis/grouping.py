"""Sorting runs into variants: sets of runs that differ only in their seed."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, count
from typing import Any, TypeVar

from qscope.config.paths import describe_settings, flatten
from qscope.protocol.rest.resources import Experiment, Run

Settings = dict[str, Any]  # by dotted path
Item = TypeVar("Item")

_FOLLOW_TOTAL_STEPS = (
    "metrics_every",
    "checkpoint.every",
    "optimizer.decay_steps",
    "replay.beta_steps",
    "exploration.steps",
    "n_step_decay_steps",
)
_MAX_IN_A_LABEL = 3
_MAX_FOR_EVERY_PAIR = 12


@dataclass(frozen=True)
class Variant:
    label: str
    runs: Sequence[Run]
    changes: Settings  # what was chosen to set it apart, without all that follows from that
    method: str  # its label, without the environment
    deleted: Sequence[int] = ()
    origin: str | None = None  # the experiment's variant from which these seeds were set apart

    @property
    def env(self) -> str:
        return self.runs[0].config.env if self.runs else ""

    @property
    def scores(self) -> dict[int, float]:
        """By seed."""
        return {run.config.seed: score for run in self.runs if (score := score_of(run)) is not None}


def rivals(items: Sequence[Item]) -> list[tuple[Item, Item]]:
    """Each later item against an earlier one, as the first is usually the baseline."""
    if len(items) > _MAX_FOR_EVERY_PAIR:
        return [(item, items[0]) for item in items[1:]]
    return [(later, earlier) for earlier, later in combinations(items, 2)]


def never_trained(run: Run) -> bool:
    return run.status == "stopped" and run.step == 0


def score_of(run: Run) -> float | None:
    """Stopping an experiment stops its queued runs too, and their first weights say nothing of a variant."""
    return None if never_trained(run) else run.final_score


def settings_of(run: Run) -> Settings:
    """Of a watched loop, only those that are known, and its `name`, which stands for the rest."""
    settings = flatten(run.config.model_dump(mode="json", exclude={"seed", "name"}))
    settings["device"] = run.config.device.partition(":")[0]  # seeds are spread over the GPUs
    if run.watched:
        known = {"env", *run.watched.known}
        settings = {path: value for path, value in settings.items() if {path, path.partition(".")[0]} & known}
        return settings | {"preset": "watched", "name": run.name}
    return settings | ({"fork_at": run.parent.step} if run.parent else {})


def identity(settings: Mapping[str, Any], but: Collection[str] = ()) -> str:
    return json.dumps({path: value for path, value in settings.items() if path not in but}, sort_keys=True)


def differing(all_settings: Iterable[Settings]) -> list[str]:
    """A setting that only one `kind` has does not count: the kind itself says it."""
    seen: defaultdict[str, set[str]] = defaultdict(set)
    for settings in all_settings:
        for path, value in settings.items():
            seen[path].add(json.dumps(value))
    return [path for path, values in seen.items() if len(values) > 1]


def unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in count(2))
    return next(label for label in chain([name], numbered) if label not in taken)


def of_experiment(experiment: Experiment) -> list[Variant]:
    """Seeds with other settings than the rest, as after Extend, come last as variants of their own."""
    asked = experiment.comparison.expand()
    variants: list[Variant] = []
    apart: dict[str, Variant] = {}
    for label, changes in asked.items():
        runs = [run for run in experiment.runs if run.variant == label]
        # Extending only lengthens a run, so the shortest are as the experiment made them.
        usual, *others = sorted(_with_equal_settings(runs), key=lambda own: own[0].config.total_steps) or [[]]
        present = {run.config.seed for run in runs}
        method = " · ".join(part for part in label.split(" · ") if part != changes.get("env")) or "all"
        deleted = [seed for seed in experiment.seeds if seed not in present]
        variants.append(Variant(label, usual, flatten(changes), method, deleted))
        for group in others:
            settings = settings_of(group[0])
            changed = {path: settings[path] for path in differing([settings_of(usual[0]), settings])}
            name = unused(f"{label} · {_brief(changed)}", asked.keys() | apart.keys())
            apart[name] = Variant(name, group, flatten(changes) | changed, method, origin=label)
    return [*variants, *apart.values()]


def of_runs(runs: Sequence[Run]) -> list[Variant]:
    groups = _with_equal_settings(runs)
    all_settings = [settings_of(group[0]) for group in groups]
    chosen = _chosen_settings(all_settings)
    # What differs only among variants that have names of their own would clutter the others' labels.
    naming = {"preset", *_chosen_settings([settings for settings in all_settings if "name" not in settings])}
    variants: dict[str, Variant] = {}
    for group, settings in zip(groups, all_settings, strict=True):
        changes = {path: settings[path] for path in chosen if path in settings}
        shown = {path: value for path, value in changes.items() if path in naming}
        label = unused(settings.get("name") or _name(group, shown), variants)
        method = _brief({path: value for path, value in changes.items() if path != "env"}) or "all"
        variants[label] = Variant(label, group, changes, method)
    return list(variants.values())


def _with_equal_settings(runs: Sequence[Run]) -> list[list[Run]]:
    """A seed that comes again starts another group, as counting it twice would narrow intervals falsely."""
    groups: defaultdict[tuple[str, int], list[Run]] = defaultdict(list)
    repeats: defaultdict[tuple[str, int], int] = defaultdict(int)
    for run in runs:
        key = identity(settings_of(run))
        groups[key, repeats[key, run.config.seed]].append(run)
        repeats[key, run.config.seed] += 1
    return list(groups.values())


def _chosen_settings(all_settings: Sequence[Settings]) -> list[str]:
    """What people changed. Whatever differs only between environments or presets came with those."""
    alike = defaultdict(list)
    for settings in all_settings:
        alike[settings["env"], settings["preset"]].append(settings)
    paths = [path for path in differing(all_settings) if path in ("env", "preset")]
    paths += [path for group in alike.values() for path in differing(group)]
    follow = _FOLLOW_TOTAL_STEPS if "total_steps" in paths else ()
    return [path for path in dict.fromkeys([*paths, "fork_at"]) if path not in follow]


def _brief(changes: Settings) -> str:
    shown = dict(list(changes.items())[:_MAX_IN_A_LABEL])
    return describe_settings(shown) + " …" * (len(shown) < len(changes))


def _name(group: Sequence[Run], changes: Settings) -> str:
    first = group[0]
    if first.variant and all(run.variant == first.variant for run in group):
        return first.variant
    if len(group) == 1 and not first.name.startswith(f"{first.config.env} · "):
        return first.name  # someone chose it
    return _brief(changes) or first.config.env
