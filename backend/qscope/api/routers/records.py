"""What a run has recorded."""

from typing import Annotated

from fastapi import APIRouter, Query

from qscope.api.dependencies import MAX_PAGE, Count, IsOwner, OptionalCount, Paging, TheDatabase
from qscope.learning import schedules
from qscope.metrics import Metric, is_built_in
from qscope.protocol.rest.plan import ScheduledValues
from qscope.protocol.rest.resources import (
    Checkpoint,
    EpisodeSummary,
    Evaluation,
    LogEntry,
    Order,
    Page,
    Series,
)
from qscope.service.runs import lifecycle
from qscope.store import evaluations, runs
from qscope.store.records import episodes, log, series
from qscope.store.saved import checkpoints

router = APIRouter(prefix="/runs/{run_id}", tags=["records"])


@router.get("/metrics")
async def list_run_metrics(run_id: int, database: TheDatabase, is_owner: IsOwner) -> list[Metric]:
    return await database.read(series.list_metrics, run_id, is_owner)


@router.get("/metrics/{name:path}")
async def get_series(
    run_id: int,
    name: str,
    database: TheDatabase,
    is_owner: IsOwner,
    points: Annotated[
        int, Query(ge=1, description=f"At most this many, and never over {MAX_PAGE:,}.")
    ] = 1000,
    start: Count = 0,
    end: OptionalCount = None,
    inherited: Annotated[bool, Query(description="A fork's ancestors' points, in place of its own.")] = False,
) -> Series:
    """Each point keeps its window's minimum and maximum, so a spike shows at every zoom."""
    if not is_built_in(name):
        await database.read(series.check_metric, [run_id], name, is_owner)
    return await database.read(series.read, run_id, name, min(points, MAX_PAGE), start, end, inherited)


@router.get("/schedules")
async def get_schedules(run_id: int, step: Count, database: TheDatabase) -> ScheduledValues:
    """What the run's schedules give at any step, also past its end."""
    config = (await database.read(runs.get, run_id)).config
    return ScheduledValues(
        learning_rate=schedules.learning_rate(config.optimizer, step),
        exploration=schedules.exploration_level(config.exploration, step),
    )


@router.get("/episodes")
async def list_episodes(
    run_id: int, part: Paging, database: TheDatabase, sort: episodes.Sort = "index", order: Order = "asc"
) -> Page[EpisodeSummary]:
    return await database.read(episodes.list_episodes, run_id, part, sort, order)


@router.get("/checkpoints")
async def list_checkpoints(run_id: int, part: Paging, database: TheDatabase) -> Page[Checkpoint]:
    return await database.read(checkpoints.list_checkpoints, run_id, part)


@router.get("/evaluations")
async def list_evaluations(run_id: int, part: Paging, database: TheDatabase) -> Page[Evaluation]:
    return await database.read(evaluations.list_evaluations, run_id, part)


@router.post("/evaluations/stop", status_code=204)
async def stop_evaluations(run_id: int, database: TheDatabase) -> None:
    """Stop the run's queued and running evaluations. A run that only awaits its final score stops too."""
    await database.write(lifecycle.stop_evaluations, run_id)


@router.get("/log")
async def list_log(
    run_id: int, part: Paging, database: TheDatabase, timeline: bool = False, order: Order = "asc"
) -> Page[LogEntry]:
    """With `timeline`, only the entries that name an event."""
    return await database.read(log.list_entries, run_id, part, timeline, order)
