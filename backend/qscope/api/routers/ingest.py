"""What `qscope.watch` calls. Bodies are JSON with bytes in base64; docs/api.md describes them."""

import asyncio
from typing import Any, TypeVar

from fastapi import APIRouter, Request
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from qscope.api.dependencies import OptionalCount, TheService
from qscope.protocol.ingest import Commands, EventBatch, IngestModel, NewWatchedRun
from qscope.protocol.rest.resources import Run

router = APIRouter(prefix="/ingest", tags=["ingest"])

Body = TypeVar("Body", bound=IngestModel)
_TAKES_JSON: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
}


async def _read(request: Request, model: type[Body]) -> Body:
    """FastAPI would parse a large body on the event loop, and leave its base64 as text."""
    try:
        return await asyncio.to_thread(model.model_validate_json, await request.body())
    except ValidationError as error:
        problems = error.errors(include_input=False)
        raise RequestValidationError([each | {"loc": ("body", *each["loc"])} for each in problems]) from None


@router.post("", status_code=201, openapi_extra=_TAKES_JSON)
async def create_watched_run(request: Request, service: TheService) -> Run:
    """A run whose loop is in the caller's own process."""
    return await service.get_run(await service.ingest.create(await _read(request, NewWatchedRun)))


@router.post("/{run_id}/events", status_code=204, openapi_extra=_TAKES_JSON)
async def send_events(run_id: int, request: Request, service: TheService) -> None:
    """A batch of the events that a trainer sends. It is stored whole or not at all."""
    service.ingest.admit(run_id)
    await service.ingest.receive(run_id, await _read(request, EventBatch))


@router.get("/{run_id}/commands")
async def get_commands(run_id: int, service: TheService, after: OptionalCount = None) -> Commands:
    """What viewers want. It waits a few seconds for a version other than `after`."""
    return await service.ingest.wait_for_commands(run_id, after)
