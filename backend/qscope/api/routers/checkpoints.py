"""Checkpoints, and what can be done with one."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from qscope.api.dependencies import TheDatabase, TheService
from qscope.api.downloads import BINARY, download, responds_with
from qscope.config.resolving import check_plain_data
from qscope.protocol.rest.requests import EvaluationRequest, Observations, Pin
from qscope.protocol.rest.resources import Checkpoint, Evaluation, QValues, Run
from qscope.protocol.workers.requests import ComputeQValues
from qscope.store import evaluations
from qscope.store.saved import checkpoints, manifests

router = APIRouter(tags=["checkpoints"])


@router.get("/checkpoints/{checkpoint_id}")
async def get_checkpoint(checkpoint_id: int, database: TheDatabase) -> Checkpoint:
    return await database.read(checkpoints.get, checkpoint_id)


@router.patch("/checkpoints/{checkpoint_id}")
async def pin_checkpoint(checkpoint_id: int, pin: Pin, database: TheDatabase) -> Checkpoint:
    return await database.write(checkpoints.set_pinned, checkpoint_id, pin.pinned)


@router.get("/checkpoints/{checkpoint_id}/weights", **responds_with(BINARY))
async def get_weights(checkpoint_id: int, database: TheDatabase) -> Response:
    """The online network, as safetensors."""
    checkpoint = await database.read(checkpoints.get, checkpoint_id)
    policy = await database.read(manifests.read_policy, checkpoint_id)
    filename = f"run-{checkpoint.run_id}-step-{checkpoint.step}.safetensors"
    return download(policy.weights or b"", filename, BINARY)


@router.post("/checkpoints/{checkpoint_id}/q-values")
async def compute_q_values(checkpoint_id: int, given: Observations, service: TheService) -> QValues:
    await asyncio.to_thread(check_plain_data, dict(given))
    return await service.inference.ask_of_checkpoint(
        checkpoint_id, lambda policy: ComputeQValues(policy, given.observations)
    )


@router.post("/checkpoints/{checkpoint_id}/evaluations", status_code=202)
async def request_evaluation(
    checkpoint_id: int, database: TheDatabase, asked: EvaluationRequest | None = None
) -> Evaluation:
    return await database.write(evaluations.request, checkpoint_id, asked or EvaluationRequest())


@router.get("/evaluations/{evaluation_id}")
async def get_evaluation(evaluation_id: int, database: TheDatabase) -> Evaluation:
    return await database.read(evaluations.get, evaluation_id)


@router.post("/checkpoints/{checkpoint_id}/fork", status_code=201)
async def fork_checkpoint(
    checkpoint_id: int,
    service: TheService,
    changes: Annotated[dict[str, Any] | None, Body(examples=[{"total_steps": 100_000}])] = None,
    replay: bool | None = None,
) -> Run:
    """A new run goes on from this step to `total_steps`, which counts from 0.

    Without `replay`, the parent's replay comes along if it is kept and the changes leave it valid.
    """
    return await service.get_run_once_scheduled(
        await service.launcher.fork(checkpoint_id, changes or {}, replay)
    )
