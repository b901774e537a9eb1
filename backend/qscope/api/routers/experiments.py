"""Experiments: variants of a config, each run on the same seeds."""

import asyncio

from fastapi import APIRouter

from qscope.analysis import seeds
from qscope.api.dependencies import Paging, TheDatabase, TheService
from qscope.schema.requests import ExperimentRequest
from qscope.schema.resources import Experiment, ExperimentHeading, ExperimentSummary, Page
from qscope.store import experiments

router = APIRouter(prefix="/experiments", tags=["experiments"])


@router.post("", status_code=201)
async def create_experiment(asked: ExperimentRequest, service: TheService) -> Experiment:
    """Runs are queued seed by seed, and each waits for a core. If any variant is refused, none is created."""
    experiment_id = await service.launcher.create_experiment(asked)
    await service.supervisor.schedule()
    return await get_experiment(experiment_id, service)


@router.get("")
async def list_experiments(part: Paging, database: TheDatabase) -> Page[ExperimentHeading]:
    return await database.read(experiments.list_experiments, part)


@router.get("/{experiment_id}")
async def get_experiment(experiment_id: int, service: TheService) -> Experiment:
    experiment = await service.database.read(experiments.get, experiment_id)
    return experiment.model_copy(update={"runs": [service.board.annotate(run) for run in experiment.runs]})


@router.get("/{experiment_id}/summary")
async def summarise_experiment(experiment_id: int, database: TheDatabase) -> ExperimentSummary:
    return await asyncio.to_thread(seeds.summarise, await database.read(experiments.get, experiment_id))
