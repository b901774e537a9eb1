"""Runs, and the controls on them."""

from typing import Annotated

from fastapi import APIRouter, Query

from qscope.api.dependencies import ConfigBody, OptionalCount, Paging, TheService
from qscope.protocol.rest.requests import Extension, RunLabels
from qscope.protocol.rest.resources import Order, Page, Run, Status
from qscope.service.runs import controls
from qscope.store import runs

router = APIRouter(prefix="/runs", tags=["runs"])


@router.post("", status_code=201)
async def create_run(config: ConfigBody, service: TheService) -> Run:
    """Only `env` is required. The run starts at once if its memory fits."""
    return await service.get_run_once_scheduled(await service.launcher.create_run(config))


@router.get("")
async def list_runs(
    service: TheService,
    part: Paging,
    status: Annotated[list[Status] | None, Query()] = None,
    q: Annotated[str, Query(max_length=1000, description="Text in the name, env, tags or notes.")] = "",
    experiment_id: OptionalCount = None,
    sort: runs.SortKey = "id",
    order: Order = "desc",
    pruned: Annotated[bool | None, Query(description="False leaves out a search's pruned trials.")] = None,
) -> Page[Run]:
    wanted = runs.RunFilter(status or (), q, experiment_id, sort, order, pruned)
    found = await service.database.read(runs.list_runs, wanted, part)
    return Page[Run](items=[service.runtime_status.annotate(run) for run in found.items], total=found.total)


@router.get("/{run_id}")
async def get_run(run_id: int, service: TheService) -> Run:
    return await service.get_run(run_id)


@router.patch("/{run_id}")
async def relabel_run(run_id: int, labels: RunLabels, service: TheService) -> Run:
    await service.database.write(runs.relabel, run_id, labels)
    return await service.get_run(run_id)


@router.delete("/{run_id}", status_code=204)
async def delete_run(run_id: int, service: TheService) -> None:
    """Ends the run if it is training, and frees its space. Its forks are unharmed."""
    await service.janitor.delete_run(run_id)


@router.post("/{run_id}/pause")
async def pause_run(run_id: int, service: TheService) -> Run:
    """Saves the run and ends its worker. Answers once it is saved, or after 25 seconds."""
    return await service.halt(run_id, "paused")


@router.post("/{run_id}/stop")
async def stop_run(run_id: int, service: TheService) -> Run:
    """As pause, and the run counts as finished and gets a final score."""
    return await service.halt(run_id, "stopped")


@router.post("/{run_id}/resume")
async def resume_run(run_id: int, service: TheService) -> Run:
    """Queues a paused, stopped or failed run again."""
    await service.database.write(controls.resume, run_id)
    return await service.get_run_once_scheduled(run_id)


@router.post("/{run_id}/extend")
async def extend_run(run_id: int, extension: Extension, service: TheService) -> Run:
    """Trains a run that is at rest for longer. No schedule is rescaled."""
    await service.launcher.extend(run_id, extension.total_steps)
    return await service.get_run_once_scheduled(run_id)


@router.post("/{run_id}/run-next")
async def run_next(run_id: int, service: TheService) -> Run:
    """Moves a queued run to the front."""
    await service.database.write(controls.run_next, run_id)
    return await service.get_run_once_scheduled(run_id)
