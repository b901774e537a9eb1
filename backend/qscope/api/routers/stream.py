"""A run's websocket."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, WebSocket, WebSocketDisconnect
from pydantic import TypeAdapter, ValidationError

from qscope.api.audience.routes import redact_message
from qscope.api.bursts import send_burst
from qscope.api.dependencies import IsOwner, OptionalCount, TheService
from qscope.config.limits import MAX_SEED
from qscope.errors import UnavailableError
from qscope.protocol.overlays import Extra
from qscope.protocol.stream import MAX_SPEED, StatusMessage, ViewerMessage, ViewerRequest
from qscope.service.streaming.hub import Hub
from qscope.service.streaming.viewer import (
    CLOSE_BAD_MESSAGE,
    StreamClosedError,
    StreamParams,
    StreamView,
    Viewer,
)

router = APIRouter()
_REQUESTS: TypeAdapter[ViewerRequest] = TypeAdapter(ViewerMessage)
_AUDIENCE_REQUEST_INTERVAL = 0.04
_CLOSE_TRY_LATER = 1013


async def _send(socket: WebSocket, viewer: Viewer, first: StatusMessage) -> None:
    async for message in viewer.messages(first):
        match message:
            case str():
                await socket.send_text(message if viewer.params.is_owner else redact_message(message))
            case bytes():
                await socket.send_bytes(message)
            case _:
                await send_burst(socket, message)


async def _receive(socket: WebSocket, hub: Hub, viewer: Viewer) -> None:
    while (received := await socket.receive())["type"] == "websocket.receive":
        try:
            hub.handle_request(viewer, _REQUESTS.validate_json(received.get("text") or ""))
        except ValidationError:
            raise StreamClosedError(
                CLOSE_BAD_MESSAGE, "expected a pace, step, steer, seek or show request"
            ) from None
        if not viewer.params.is_owner:
            await asyncio.sleep(_AUDIENCE_REQUEST_INTERVAL)


async def _serve(socket: WebSocket, hub: Hub, params: StreamParams) -> None:
    if (params.view == "episode") != (params.episode is not None):
        raise StreamClosedError(CLOSE_BAD_MESSAGE, "view=episode and episode=INDEX go together")
    async with hub.join(params) as (viewer, first):
        tasks = [
            asyncio.create_task(_send(socket, viewer, first)),
            asyncio.create_task(_receive(socket, hub, viewer)),
        ]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        await asyncio.gather(*ended)


@router.websocket("/runs/{run_id}/stream")
async def stream_run(
    socket: WebSocket,
    run_id: int,
    service: TheService,
    is_owner: IsOwner,
    view: StreamView = "play",
    after: OptionalCount = None,
    checkpoint: int | None = None,
    fps: Annotated[float | None, Query(ge=0.01, le=1000)] = None,
    facts: bool = True,
    episodes: bool = True,
    seed: Annotated[int | None, Query(ge=0, le=MAX_SEED)] = None,
    episode: OptionalCount = None,
    speed: Annotated[float | None, Query(ge=0, le=MAX_SPEED)] = None,
    extras: Annotated[frozenset[Extra], Query()] = frozenset(),
) -> None:
    params = StreamParams(run_id, is_owner, view, after, checkpoint, fps, facts, episodes, seed, episode)
    with suppress(WebSocketDisconnect):
        await socket.accept()
        try:
            await _serve(socket, service.hub, replace(params, speed=params.allowed(speed), extras=extras))
        except StreamClosedError as closed:
            await socket.close(closed.code, str(closed)[:120])
        except UnavailableError:
            await socket.close(_CLOSE_TRY_LATER, "the database cannot be reached")
