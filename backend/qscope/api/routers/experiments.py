"""Experiments: variants of a config, each run on the same seeds."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BeforeValidator

from qscope.api.dependencies import Paging, TheDatabase, TheService
from qscope.api.routers import comparison
from qscope.schema.experiments import ExperimentRequest, MoreSeeds
from qscope.schema.files import parse_config
from qscope.schema.resources import Experiment, ExperimentHeading, ExperimentPreview, Page
from qscope.service.service import Service
from qscope.store import experiments
from qscope.store.errors import ConflictError, NotFoundError
from qscope.store.models import HaltStatus

router = APIRouter(tags=["experiments"])
router.include_router(comparison.router)

ExperimentBody = Annotated[
    ExperimentRequest,
    BeforeValidator(lambda body: parse_config(body) if isinstance(body, bytes) else body),
    Body(description="As JSON or YAML."),
]


@router.post("/experiments", status_code=201)
async def create_experiment(asked: ExperimentBody, service: TheService) -> Experiment:
    """Runs are queued seed by seed, and each waits for a core. If any variant is refused, none is created."""
    return await once_scheduled(await service.launcher.create_experiment(asked), service)


@router.post("/experiments/preview")
async def preview_experiment(asked: ExperimentBody, service: TheService) -> ExperimentPreview:
    """Checks an experiment as POST /experiments does, and says what it would cost. Creates nothing."""
    return await service.launcher.preview_experiment(asked)


@router.get("/experiments")
async def list_experiments(
    part: Paging, database: TheDatabase, lesson: Annotated[str | None, Query(max_length=200)] = None
) -> Page[ExperimentHeading]:
    return await database.read(experiments.list_experiments, lesson, part)


@router.get("/experiments/{experiment_id}")
async def get_experiment(experiment_id: int, service: TheService) -> Experiment:
    experiment = await service.database.read(experiments.get, experiment_id)
    return experiment.model_copy(update={"runs": [service.board.annotate(run) for run in experiment.runs]})


async def once_scheduled(experiment_id: int, service: Service) -> Experiment:
    await service.supervisor.schedule()
    return await get_experiment(experiment_id, service)


@router.delete("/experiments/{experiment_id}", status_code=204)
async def delete_experiment(experiment_id: int, service: TheService) -> None:
    """With all of its runs. Their forks are unharmed."""
    await service.janitor.delete_experiment(experiment_id)


async def _halt(experiment_id: int, status: HaltStatus, service: Service) -> Experiment:
    halting, paused = await service.database.write(experiments.halt, experiment_id, status)
    for run_id in paused if status == "stopped" else ():
        with suppress(ConflictError, NotFoundError):  # someone else has dealt with it meanwhile
            await service.halt(run_id, status)
    await asyncio.gather(*map(service.supervisor.wait_for_halt, halting))
    return await get_experiment(experiment_id, service)


@router.post("/experiments/{experiment_id}/pause")
async def pause_experiment(experiment_id: int, service: TheService) -> Experiment:
    """Pauses every run that is queued or training."""
    return await _halt(experiment_id, "paused", service)


@router.post("/experiments/{experiment_id}/stop")
async def stop_experiment(experiment_id: int, service: TheService) -> Experiment:
    """Stops every unfinished run."""
    return await _halt(experiment_id, "stopped", service)


@router.post("/experiments/{experiment_id}/resume")
async def resume_experiment(experiment_id: int, service: TheService) -> Experiment:
    """Queues every run again that is paused, stopped or failed, but for those that diverged."""
    await service.database.write(experiments.resume, experiment_id)
    return await once_scheduled(experiment_id, service)


@router.post("/experiments/{experiment_id}/seeds")
async def add_seeds(experiment_id: int, more: MoreSeeds, service: TheService) -> Experiment:
    """Runs every variant on further seeds."""
    await service.launcher.add_seeds(experiment_id, more.seeds)
    return await once_scheduled(experiment_id, service)
