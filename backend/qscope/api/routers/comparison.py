"""Statistics over seeds, for an experiment or for any runs."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query

from qscope.analysis.curves import CurveOptions
from qscope.api.dependencies import IsOwner, TheService
from qscope.config.experiments.request import MAX_EXPERIMENT_RUNS
from qscope.config.limits import MAX_STEPS
from qscope.errors import refuse
from qscope.protocol.rest.comparison import Axis, Curves, Summary, Verdict
from qscope.service import comparing

MAX_CURVE_POINTS = 500

router = APIRouter(tags=["experiments"])


async def _options(
    x: Annotated[Axis, Query(description="Steps, or seconds of training.")] = "step",
    points: Annotated[int, Query(ge=1, le=MAX_CURVE_POINTS, description="Fewer are smoother.")] = 50,
    start: Annotated[float, Query(ge=0, le=MAX_STEPS)] = 0,
    end: Annotated[float | None, Query(gt=0, le=MAX_STEPS)] = None,
    seeds: Annotated[bool, Query(description="Also give each seed's own curve.")] = False,
) -> CurveOptions:
    if end is not None and end <= start:
        raise refuse("end", "must be above start")
    return CurveOptions(x, points, start, end, seeds)


TheOptions = Annotated[CurveOptions, Depends(_options)]
RunIds = Annotated[list[int], Query(alias="run", min_length=1, max_length=MAX_EXPERIMENT_RUNS)]
OnlyEnv = Annotated[str | None, Query(max_length=200, description="Only the variants on this environment.")]


@router.get("/experiments/{experiment_id}/summary")
async def summarise_experiment(experiment_id: int, service: TheService) -> Summary:
    return await service.compare(comparing.summarise, experiment_id)


@router.get("/experiments/{experiment_id}/curves/{name:path}")
async def average_experiment(
    experiment_id: int, name: str, options: TheOptions, service: TheService, env: OnlyEnv = None
) -> Curves:
    """Each variant's mean curve, with a 95% band."""
    return await service.compare(comparing.average_curves, experiment_id, name, env, options)


@router.get("/experiments/{experiment_id}/verdict")
async def judge_experiment(experiment_id: int, service: TheService) -> Verdict:
    """Holds each of the experiment's claims against what happened."""
    return await service.compare(comparing.reach_verdict, experiment_id)


@router.get("/comparison/summary")
async def summarise_runs(run_ids: RunIds, service: TheService, is_owner: IsOwner) -> Summary:
    """Runs that differ only in their seed make one variant. Ids with no run are named in the `notes`."""
    return await service.compare(comparing.summarise, run_ids, is_owner)


@router.get("/comparison/curves/{name:path}")
async def average_runs(
    run_ids: RunIds,
    name: str,
    options: TheOptions,
    service: TheService,
    is_owner: IsOwner,
    env: OnlyEnv = None,
) -> Curves:
    return await service.compare(comparing.average_curves, run_ids, name, env, options, is_owner)
