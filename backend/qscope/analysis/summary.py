"""Final scores compared: variant by variant, pair by pair, along a swept number, and across games."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from qscope.analysis import games, notes, seeds
from qscope.analysis.grouping import Variant, differing, rivals, score_of, settings_of, unused
from qscope.config.paths import describe_settings
from qscope.metrics import Metric
from qscope.protocol.rest.comparison import Member, Pair, Summary, Sweep, SweepPoint, VariantSummary
from qscope.protocol.rest.plan import Environment
from qscope.protocol.rest.resources import ExperimentHeading


def summarise(
    variants: Sequence[Variant],
    experiment: ExperimentHeading | None,
    metrics: list[Metric],
    settled: bool,
    missing: Sequence[int] = (),
) -> Summary:
    """`missing` has the ids of runs that were asked for and do not exist."""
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
        environments=[_shared_environment(group) for group in by_env.values()],
        metrics=metrics,
        differences={
            path: {label: values[path] for label, values in settings.items() if path in values}
            for path in differing(settings.values())
        },
        pairs=[pair for group in by_env.values() for pair in _pairs(group)],
        sweeps=[sweep for group in by_env.values() for sweep in _sweeps(group)],
        aggregates=games.across_games(present),
        notes=[
            *notes.missing_runs(missing),
            *notes.too_few(variants, settled),
            *notes.irregularities(variants),
        ],
    )


def _shared_environment(variants: Sequence[Variant]) -> Environment:
    """A level is drawn across every curve, so it must apply to every run."""
    first, *others = (run.environment for variant in variants for run in variant.runs)
    reference = first.reference
    if reference:
        published = {
            agent: score
            for agent, score in reference.published.items()
            if all(other.reference and other.reference.published.get(agent) == score for other in others)
        }
        reference = reference.model_copy(update={"published": published})
    solved = first.solved_score if all(other.solved_score == first.solved_score for other in others) else None
    return first.model_copy(update={"reference": reference, "solved_score": solved})


def _summarise_variant(variant: Variant) -> VariantSummary:
    by_seed = variant.scores
    scores = tuple(by_seed.values())
    iqm = seeds.interquartile_mean([scores]) if scores else None
    mean = seeds.mean_of_means([scores]) if scores else None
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
        mean=mean.value if mean else None,
        interval=mean.interval if mean else None,
        iqm=iqm.value if iqm else None,
        iqm_interval=iqm.interval if iqm else None,
        deviation=seeds.deviation(scores) if len(scores) > 1 else None,
        train_seconds=float(np.mean(times)) if times else None,
        unscored=[run.config.seed for run in variant.runs if run.config.seed not in by_seed],
        **notes.irregular_seeds(variant),
    )


def _pairs(variants: Sequence[Variant]) -> Iterator[Pair]:
    scored = [(variant.label, scores) for variant in variants if (scores := tuple(variant.scores.values()))]
    for (label, ours), (against, theirs) in rivals(scored):
        difference = seeds.welch_difference(ours, theirs)
        is_enough = min(len(ours), len(theirs)) >= seeds.ENOUGH_SEEDS
        yield Pair(
            variant=label,
            against=against,
            probability=seeds.probability_of_improvement([ours], [theirs]),
            difference=difference,
            outcome=seeds.direction(difference) if is_enough else "too_few",
        )


def _sweeps(variants: Sequence[Variant]) -> Iterator[Sweep]:
    asked = [(variant, settings_of(variant.runs[0])) for variant in variants if not variant.origin]
    for path in dict.fromkeys(path for variant, _ in asked for path in variant.changes):
        lines: defaultdict[str, list[SweepPoint]] = defaultdict(list)
        for variant, values in asked:
            if type(values.get(path)) in (int, float):
                others = {key: value for key, value in variant.changes.items() if key not in (path, "env")}
                lines[describe_settings(others)].append(SweepPoint(value=values[path], variant=variant.label))
        swept: dict[str, list[SweepPoint]] = {}
        for settings, points in lines.items():
            if len({point.value for point in points}) > 1:
                name = _shared_name(points, variants[0].env) or settings
                swept[unused(name, swept)] = sorted(points, key=lambda point: point.value)
        if swept:
            yield Sweep(setting=path, env=variants[0].env, lines=swept)


def _shared_name(points: Sequence[SweepPoint], env: str) -> str:
    """What the variants' labels have in common: `double`, of `double · gamma=0.9` and `double · gamma=1`."""
    labels = [point.variant.split(" · ") for point in points]
    return " · ".join(part for part in labels[0] if part != env and all(part in label for label in labels))
