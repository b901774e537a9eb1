"""Comparisons: read what the runs recorded, and hand it to the statistics."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from sqlalchemy.orm import Session

from qscope.analysis import curves, grouping, summary, verdicts
from qscope.analysis.search.summary import add_search
from qscope.metrics import INFO_PREFIX, METRICS, describe_metric
from qscope.protocol.rest.comparison import Curves, Summary, Verdict
from qscope.protocol.rest.resources import Experiment, ExperimentHeading
from qscope.store import experiments
from qscope.store.records import comparisons, series

Subject = int | Sequence[int]  # an experiment's id, or the ids of some runs

_OVERSAMPLING = 8  # points read for each that is drawn
_MAX_POINTS = 2000


def _variants(session: Session, subject: Subject) -> tuple[list[grouping.Variant], Experiment | None]:
    if isinstance(subject, int):
        experiment = experiments.get(session, subject)
        return grouping.of_experiment(experiment), experiment
    return grouping.of_runs(comparisons.get_runs(session, subject)), None


def summarise(session: Session, subject: Subject, is_owner: bool = True) -> Summary:
    variants, experiment = _variants(session, subject)
    members = [run for variant in variants for run in variant.runs]
    ids = [run.id for run in members]
    awaited = experiment.runs if experiment else members  # a search's trials are in no variant
    compared = summary.summarise(
        variants,
        ExperimentHeading(**dict(experiment)) if experiment else None,
        comparisons.metrics_of(session, ids, is_owner),
        settled=len(comparisons.ended(session, awaited, METRICS)) == len(awaited),
        missing=[] if isinstance(subject, int) else sorted(set(subject) - set(ids)),
    )
    return add_search(compared, experiment) if experiment and experiment.search else compared


def average_curves(
    session: Session,
    subject: Subject,
    name: str,
    env: str | None,
    options: curves.CurveOptions,
    is_owner: bool = True,
) -> Curves:
    variants = [each for each in _variants(session, subject)[0] if each.runs and env in (None, each.env)]
    members = [run for variant in variants for run in variant.runs]
    has_own_metrics = any(is_owner if run.watched else run.config.custom_parts() for run in members)
    if not (name.startswith(INFO_PREFIX) or has_own_metrics):  # it may come later
        series.check_metric(session, [run.id for run in members], name, is_owner)
    points = _MAX_POINTS if options.start or options.end else min(_MAX_POINTS, options.points * _OVERSAMPLING)
    read = {run.id: series.read(session, run.id, name, points) for run in members}
    clocks = comparisons.read_clocks(session, members) if options.axis == "seconds" else {}
    options = replace(
        options,
        furthest_step=max((run.step for run in members), default=0),
        is_evaluation=name in series.LATE_METRICS,
    )
    averaged = {variant.label: curves.average(variant, read, clocks, options) for variant in variants}
    return Curves(metric=describe_metric(name), variants=averaged)


def reach_verdict(session: Session, experiment_id: int) -> Verdict:
    experiment = experiments.get(session, experiment_id)
    variants = grouping.of_experiment(experiment)
    read = cache(partial(series.read, session, points=_MAX_POINTS))  # claims often share a curve
    findings = []
    for claim in experiment.request.claims:
        names = verdicts.curves_needed(claim)
        ended = comparisons.ended(session, experiment.runs, names)
        records = {run_id: {name: read(run_id, name) for name in names} for run_id in ended}
        findings.append(verdicts.judge(claim, variants, records))
    is_scored = len(comparisons.ended(session, experiment.runs, [])) == len(experiment.runs)
    is_scored &= not experiment.search or experiment.search.status in ("finished", "stopped")
    return Verdict(settled=is_scored and all(each.settled for each in findings), findings=findings)
