"""The ways into and out of a search, which is itself an experiment."""

from fastapi import APIRouter

from qscope.api.dependencies import TheDatabase, TheService
from qscope.config.experiments.request import ExperimentRequest
from qscope.protocol.rest.resources import Run
from qscope.service.search import tuning

router = APIRouter(tags=["experiments"])


@router.get("/runs/{run_id}/tuning")
async def propose_search(run_id: int, database: TheDatabase) -> ExperimentRequest:
    """A search around the run's settings, as a body for POST /experiments. Creates nothing."""
    return await database.read(tuning.propose_search, run_id)


@router.post("/experiments/{experiment_id}/train-best", status_code=201)
async def train_best(experiment_id: int, service: TheService) -> Run:
    """Starts a run with the settings of a search's best trial so far, on a new seed."""
    config = await service.database.read(tuning.best_config, experiment_id)
    return await service.get_run_once_scheduled(await service.launcher.create_run(config))
