"""Experiments: variants of a config, each run on the same seeds. A search is an experiment too."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from qscope.api.dependencies import JSON_OR_YAML, Paging, TheDatabase, TheService
from qscope.config.experiments.new import NewExperiment
from qscope.config.experiments.request import ExperimentRequest, MoreSeeds
from qscope.protocol.rest.previews import ExperimentPreview
from qscope.protocol.rest.resources import Experiment, ExperimentHeading, Page, Run
from qscope.service.runs import experiment_controls
from qscope.service.search import tuning
from qscope.store import experiments

router = APIRouter(tags=["experiments"])

ExperimentBody = Annotated[NewExperiment, JSON_OR_YAML, Body(description="As JSON or YAML.")]


@router.post("/experiments", status_code=201)
async def create_experiment(asked: ExperimentBody, service: TheService) -> Experiment:
    """Runs are queued seed by seed, and each waits for a core. If any variant is refused, none is created."""
    creating = service.searcher.create(asked) if asked.search else service.launcher.create_experiment(asked)
    return await service.get_experiment_once_scheduled(await creating)


@router.post("/experiments/preview")
async def preview_experiment(asked: ExperimentBody, service: TheService) -> ExperimentPreview:
    """Checks an experiment as POST /experiments does, and says what it would cost. Creates nothing."""
    return await (service.searcher.preview if asked.search else service.launcher.preview_experiment)(asked)


@router.get("/experiments")
async def list_experiments(
    part: Paging, database: TheDatabase, lesson: Annotated[str | None, Query(max_length=200)] = None
) -> Page[ExperimentHeading]:
    return await database.read(experiments.list_experiments, lesson, part)


@router.get("/experiments/{experiment_id}")
async def get_experiment(experiment_id: int, service: TheService) -> Experiment:
    return await service.get_experiment(experiment_id)


@router.delete("/experiments/{experiment_id}", status_code=204)
async def delete_experiment(experiment_id: int, service: TheService) -> None:
    """With all of its runs. Their forks are unharmed."""
    await service.janitor.delete_experiment(experiment_id)


@router.post("/experiments/{experiment_id}/pause")
async def pause_experiment(experiment_id: int, service: TheService) -> Experiment:
    """Pauses every run that is queued or training."""
    return await service.halt_experiment(experiment_id, "paused")


@router.post("/experiments/{experiment_id}/stop")
async def stop_experiment(experiment_id: int, service: TheService) -> Experiment:
    """Stops every unfinished run."""
    return await service.halt_experiment(experiment_id, "stopped")


@router.post("/experiments/{experiment_id}/resume")
async def resume_experiment(experiment_id: int, service: TheService) -> Experiment:
    """Queues every run again that is paused, stopped or failed, but for those that diverged."""
    await service.database.write(experiment_controls.resume, experiment_id)
    return await service.get_experiment_once_scheduled(experiment_id)


@router.post("/experiments/{experiment_id}/seeds")
async def add_seeds(experiment_id: int, more: MoreSeeds, service: TheService) -> Experiment:
    """Runs every variant on further seeds."""
    await service.launcher.add_seeds(experiment_id, more.seeds)
    return await service.get_experiment_once_scheduled(experiment_id)


@router.get("/runs/{run_id}/tuning")
async def propose_search(run_id: int, database: TheDatabase) -> ExperimentRequest:
    """A search around the run's settings, as a body for POST /experiments. Creates nothing."""
    return await database.read(tuning.propose_search, run_id)


@router.post("/experiments/{experiment_id}/train-best", status_code=201)
async def train_best(experiment_id: int, service: TheService) -> Run:
    """Starts a run with the settings of a search's best trial so far, on a new seed."""
    config = await service.database.read(tuning.best_config, experiment_id)
    return await service.get_run_once_scheduled(await service.launcher.create_run(config))
