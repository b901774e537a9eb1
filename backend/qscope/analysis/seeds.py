"""Statistics of final scores over seeds."""

from collections.abc import Sequence

from qscope.schema.resources import Experiment, ExperimentSummary, Run, VariantSummary

CONFIDENCE = 0.95


def interquartile_mean(scores: Sequence[float]) -> float:
    from scipy import stats  # takes most of a second, which start-up should not pay

    return float(stats.trim_mean(scores, 0.25))


def mean_interval(scores: Sequence[float]) -> tuple[float, float] | None:
    """Student's t interval. Tied scores all count, and equal ones give an interval of no width."""
    from scipy import stats

    if len(scores) < 2:
        return None
    mean = sum(scores) / len(scores)
    margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(scores) - 1) * stats.sem(scores))
    return mean - margin, mean + margin


def _summarise_variant(runs: Sequence[Run]) -> VariantSummary:
    by_seed = {run.config.seed: run.final_score for run in runs if run.final_score is not None}
    scores = list(by_seed.values())
    return VariantSummary(
        scores=scores,
        seeds=list(by_seed),
        mean=sum(scores) / len(scores) if scores else None,
        iqm=interquartile_mean(scores) if scores else None,
        interval=mean_interval(scores),
        diverged=[run.config.seed for run in runs if run.diverged],
        unscored=[run.config.seed for run in runs if run.final_score is None],
    )


def summarise(experiment: Experiment) -> ExperimentSummary:
    variants = {
        label: _summarise_variant([run for run in experiment.runs if run.variant == label])
        for label in experiment.variants
    }
    return ExperimentSummary(variants=variants)
