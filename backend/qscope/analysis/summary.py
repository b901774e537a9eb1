"""Final scores compared: variant by variant, pair by pair, along a swept number, and across games."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

from qscope.analysis import seeds
from qscope.analysis.grouping import Variant, differing, identity, never_trained, score_of, settings_of
from qscope.schema.comparison import AcrossGames, Member, Pair, Summary, Sweep, SweepPoint, VariantSummary
from qscope.schema.metrics import Metric
from qscope.schema.paths import describe_settings
from qscope.schema.resources import ExperimentHeading

Item = TypeVar("Item")

_MOST_FOR_EVERY_PAIR = 12
_MOST_NAMED = 6


def summarise(
    variants: Sequence[Variant], experiment: ExperimentHeading | None, metrics: list[Metric], settled: bool
) -> Summary:
    present = [variant for variant in variants if variant.runs]
    settings = {variant.label: settings_of(variant.runs[0]) for variant in present}
    by_env = defaultdict(list)
    for variant in present:
        by_env[variant.env].append(variant)
    summaries = {variant.label: _summarise_variant(variant) for variant in variants}
    return Summary(
        experiment=experiment,
        settled=settled,
        variants=summaries,
        order=list(summaries),
        environments=[group[0].runs[0].environment for group in by_env.values()],
        metrics=metrics,
        differences={
            path: {label: values[path] for label, values in settings.items() if path in values}
            for path in differing(settings.values())
        },
        pairs=[pair for group in by_env.values() for pair in _pairs(group)],
        sweeps=[sweep for group in by_env.values() for sweep in _sweeps(group)],
        aggregates=_across_games(present),
        notes=[*_too_few(summaries, settled), *irregularities(variants)],
    )


def _irregular_seeds(variant: Variant) -> dict[str, list[int]]:
    causes = {run.config.seed: "diverged" if run.diverged else run.status for run in variant.runs}
    found = {
        name: [seed for seed in causes if causes[seed] == name] for name in ("diverged", "failed", "stopped")
    }
    return found | {"deleted": list(variant.deleted)}


def _summarise_variant(variant: Variant) -> VariantSummary:
    by_seed = variant.scores
    scores = tuple(by_seed.values())
    iqm = seeds.interquartile_mean(scores) if scores else None
    times = [run.train_seconds for run in variant.runs if run.status == "completed"]
    return VariantSummary(
        env=variant.env,
        members=[
            Member(
                run_id=run.id,
                seed=run.config.seed,
                status=run.status,
                diverged=run.diverged,
                step=run.step,
                total_steps=run.config.total_steps,
                score=score_of(run),
            )
            for run in variant.runs
        ],
        scores=list(scores),
        seeds=list(by_seed),
        mean=float(np.mean(scores)) if scores else None,
        interval=seeds.mean_interval(scores),
        iqm=iqm.value if iqm else None,
        iqm_interval=iqm.interval if iqm else None,
        deviation=seeds.deviation(scores) if len(scores) > 1 else None,
        train_seconds=float(np.mean(times)) if times else None,
        unscored=[run.config.seed for run in variant.runs if run.config.seed not in by_seed],
        **_irregular_seeds(variant),
    )


def _rivals(items: Sequence[Item]) -> Iterable[tuple[Item, Item]]:
    """Each later item against an earlier one, as the first is usually the baseline."""
    if len(items) > _MOST_FOR_EVERY_PAIR:
        return [(item, items[0]) for item in items[1:]]
    return [(later, earlier) for earlier, later in combinations(items, 2)]


def _pairs(variants: Sequence[Variant]) -> Iterator[Pair]:
    scored = [(variant.label, scores) for variant in variants if (scores := tuple(variant.scores.values()))]
    for (label, ours), (against, theirs) in _rivals(scored):
        yield Pair(
            variant=label,
            against=against,
            probability=seeds.probability_of_improvement((ours,), (theirs,)),
            difference=seeds.welch_difference(ours, theirs),
        )


def _sweeps(variants: Sequence[Variant]) -> Iterator[Sweep]:
    settings = [settings_of(variant.runs[0]) for variant in variants]
    for path in dict.fromkeys(path for variant in variants for path in variant.changes):
        lines: defaultdict[str, list[SweepPoint]] = defaultdict(list)
        for variant, values in zip(variants, settings, strict=True):
            if type(values.get(path)) in (int, float):
                others = {key: value for key, value in variant.changes.items() if key not in (path, "env")}
                lines[describe_settings(others)].append(SweepPoint(value=values[path], variant=variant.label))
        swept = {
            name: sorted(points, key=lambda point: point.value)
            for name, points in lines.items()
            if len({point.value for point in points}) > 1
        }
        if swept:
            yield Sweep(setting=path, env=variants[0].env, lines=swept)


def _across_games(variants: Sequence[Variant]) -> AcrossGames | None:
    alike = defaultdict(list)
    for variant in variants:
        if variant.runs[0].environment.reference:
            alike[identity(variant.changes, but=["env"])].append(variant)
    methods: dict[str, dict[str, seeds.Scores]] = {}
    for group in alike.values():
        name = group[0].method if group[0].method not in methods else group[0].label
        methods[name] = {}
        for variant in group:
            environment = variant.runs[0].environment
            assert environment.reference
            if scores := tuple(map(environment.reference.human_normalized, variant.scores.values())):
                methods[name].setdefault(environment.title, scores)
    # Methods can be compared only on the same games.
    games = [game for game in next(iter(methods.values()), {}) if all(game in m for m in methods.values())]
    if len(games) < 2:
        return None
    shared = {name: tuple(by_game[game] for game in games) for name, by_game in methods.items()}
    return AcrossGames(
        games=games,
        methods={name: seeds.aggregate(scores) for name, scores in shared.items()},
        pairs=[
            Pair(
                variant=ours,
                against=theirs,
                probability=seeds.probability_of_improvement(shared[ours], shared[theirs]),
                difference=None,
            )
            for ours, theirs in _rivals(list(shared))
        ],
    )


def _listing(parts: Sequence[str]) -> str:
    rest = len(parts) - _MOST_NAMED
    return ", ".join(parts[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _too_few(summaries: Mapping[str, VariantSummary], settled: bool) -> Iterator[str]:
    counts = {
        label: len(summary.scores if settled else summary.members) for label, summary in summaries.items()
    }
    if few := [f"{label} has {count}" for label, count in counts.items() if count < seeds.ENOUGH_SEEDS]:
        if len(few) > 1 and len(set(counts.values())) == 1:
            few = [f"every variant has {min(counts.values())}"]
        yield (
            f"Too few seeds: {_listing(few)}. Seeds vary so widely that fewer than {seeds.ENOUGH_SEEDS} "
            "can rank variants wrongly, and one gives no interval at all."
        )


def irregularities(variants: Sequence[Variant]) -> Iterator[str]:
    """A sentence for each way in which seeds did not run to their end."""
    consequences = {
        "diverged": ("Diverged", "Each counts, as it stood just before."),
        "failed": ("Failed", "These have no score, so the rest may flatter their variant."),
        "stopped": ("Stopped early", "Each counts as it stood."),
        "deleted": ("Deleted", "If they were chosen by their results, the rest are biased."),
    }
    found = [(variant, _irregular_seeds(variant)) for variant in variants]
    for cause, (heading, consequence) in consequences.items():
        parts = [
            f"{len(by_cause[cause])} of {len(variant.runs) + len(variant.deleted)} seeds of {variant.label}"
            for variant, by_cause in found
            if by_cause[cause]
        ]
        if cause == "stopped" and (idle := sum(never_trained(run) for each in variants for run in each.runs)):
            consequence = (
                f"Those that had trained count as they stood; the {idle} that had not have no score."
            )
        if parts:
            yield f"{heading}: {_listing(parts)}. {consequence}"
