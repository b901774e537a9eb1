"""Holding a claim against what happened: one number a seed, and a Welch interval between two variants."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from qscope.analysis.figures import figure
from qscope.analysis.grouping import Variant, never_trained, score_of
from qscope.analysis.notes import irregularities
from qscope.analysis.seeds import direction, mean_of_means, welch_difference
from qscope.config.experiments.request import TOTALS, Claim
from qscope.metrics import describe_metric
from qscope.protocol.rest.comparison import Estimate, Judgement, Outcome, Side
from qscope.protocol.rest.resources import Run, Series

Records = Mapping[int, Mapping[str, Series]]  # the curves of each run that has ended, by id and metric

MIN_SEEDS = 3


def curves_needed(claim: Claim) -> set[str]:
    return {name for name in (claim.metric, claim.minus) if name and name not in TOTALS}


def _scaled(claim: Claim, value: float | None) -> float | None:
    if value is None or not claim.log:
        return value
    return math.log10(value) if value > 0 else None


def _unscaled(claim: Claim, value: float) -> float:
    return 10 ** min(value, 300) if claim.log else value


def _average(claim: Claim, run: Run, series: Series) -> float | None:
    """A run with no point in the part in question counts with its last finite value before it."""
    start, end = (share * run.config.total_steps for share in claim.over)
    points = zip(series.step, series.mean, strict=True)
    so_far = [(step, mean) for step, mean in points if step <= end and mean is not None]
    part = [mean for step, mean in so_far if step > start] or [mean for _, mean in so_far[-1:]]
    return _scaled(claim, float(np.mean(part))) if part else None


def measure(claim: Claim, run: Run, curves: Mapping[str, Series]) -> float | None:
    if never_trained(run) or (run.status == "failed" and not run.diverged):
        return None
    if claim.metric in TOTALS:
        return _scaled(claim, score_of(run) if claim.metric == "final_score" else run.train_seconds)
    value = _average(claim, run, curves[claim.metric])
    less = _average(claim, run, curves[claim.minus]) if claim.minus else 0
    return None if value is None or less is None else value - less


def _describe_measure(claim: Claim) -> str:
    def title(name: str) -> str:
        return (TOTALS.get(name) or describe_metric(name)).title

    text = title(claim.metric)
    if claim.minus:
        text += f" {'÷' if claim.log else '−'} {title(claim.minus)}"
    if claim.metric in TOTALS:
        return text
    part = "training" if claim.over == (0, 1) else "{:.0%} to {:.0%} of training".format(*claim.over)
    return f"{text}, averaged over {part}"


def _sentence(claim: Claim, outcome: str, difference: Estimate | None) -> str:
    if not difference:
        return f"Too few seeds to say: each side needs {MIN_SEEDS}."
    against = f"“{claim.against}”" if isinstance(claim.against, str) else figure(claim.against)
    heading = (
        f"No clear difference between “{claim.variant}” and {against}."
        if outcome == "unclear"
        else f"“{claim.variant}” is {outcome} than {against}."
    )
    opening = f"{heading} The {'ratio' if claim.log else 'difference'} is {figure(difference.value)}"
    if not difference.interval:
        return f"{opening}, whichever seeds are taken, so there is no spread to make an interval from."
    low, high = map(figure, difference.interval)
    return f"{opening}, with a 95% interval of {low} to {high}."


def _compare(claim: Claim, samples: Sequence[Sequence[float]]) -> Estimate | None:
    if min(map(len, samples)) < MIN_SEEDS:
        return None
    if isinstance(claim.against, str):
        return welch_difference(*samples)
    level = math.log10(claim.against) if claim.log else claim.against
    return mean_of_means([[value - level for value in samples[0]]])


def judge(claim: Claim, variants: Sequence[Variant], records: Records) -> Judgement:
    by_label = {variant.label: variant for variant in variants}
    named = [by_label[label] for label in (claim.variant, claim.against) if isinstance(label, str)]
    apart = [each for each in variants if each.origin in [side.label for side in named]]
    notes = list(irregularities([*named, *apart]))
    usable = "positive value" if claim.log else "value"
    samples = []
    for variant in named:
        measured = [measure(claim, run, records[run.id]) for run in variant.runs if run.id in records]
        samples.append([value for value in measured if value is not None])
        if missing := measured.count(None):
            notes.append(
                f"{missing} of {len(measured)} seeds of {variant.label} gave no {usable} to compare."
            )

    outcome: Outcome = "too_few"
    if difference := _compare(claim, samples):
        outcome, ends = direction(difference), difference.interval
        interval = ends and (_unscaled(claim, ends[0]), _unscaled(claim, ends[1]))
        difference = Estimate(value=_unscaled(claim, difference.value), interval=interval)
    return Judgement(
        claim=claim,
        measure=_describe_measure(claim),
        sides=[
            Side(
                variant=variant.label,
                values=[_unscaled(claim, value) for value in values],
                mean=_unscaled(claim, float(np.mean(values))) if values else None,
            )
            for variant, values in zip(named, samples, strict=True)
        ],
        difference=difference,
        outcome=outcome,
        settled=all(run.id in records for variant in named for run in variant.runs),
        as_expected=None if claim.expect is None or outcome == "too_few" else outcome == claim.expect,
        text=_sentence(claim, outcome, difference),
        notes=notes,
    )
