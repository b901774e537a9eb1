"""Bringing work in, and taking it out. Exports are costly, so the guard keeps them for the owner."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile

from qscope.api.dependencies import Count, OptionalCount, TheDatabase, TheService
from qscope.api.downloads import BINARY, download, responds_with
from qscope.config.limits import MAX_SEED
from qscope.errors import ConflictError
from qscope.formats.agent_file import pack_agent
from qscope.protocol.rest.resources import Run
from qscope.protocol.workers.requests import RecordVideo, VideoFormat
from qscope.store import exports
from qscope.store.records import episodes
from qscope.store.saved import checkpoints, manifests

router = APIRouter(tags=["exchange"])

_CSV, _ZIP = "text/csv", "application/zip"
_VIDEO_TYPES = {"mp4": "video/mp4", "gif": "image/gif"}


@router.post("/imports", status_code=201)
async def import_run(file: UploadFile, request: Request, service: TheService, env: str | None = None) -> Run:
    """Takes a run's archive, an agent file, or a Stable-Baselines3 DQN zip with its `env`.

    Closing the connection before the answer cancels the import, and leaves no run.
    """
    run_id = await service.importer.import_file(file.file, file.filename or "", env, request.is_disconnected)
    return await service.get_run(run_id)


@router.get("/runs/{run_id}/export", **responds_with(_ZIP))
async def export_archive(run_id: int, service: TheService) -> Response:
    """The whole run, for `POST /imports` on any server."""
    return download(await service.export(exports.write_archive, run_id), f"run-{run_id}.qscope.zip", _ZIP)


@router.get("/runs/{run_id}/export/metrics.csv", **responds_with(_CSV))
async def export_metrics(run_id: int, service: TheService) -> Response:
    """Every point of every metric. An empty cell is a number that is not finite."""
    file = await service.export(exports.write_metrics_csv, run_id)
    return download(file, f"run-{run_id}-metrics.csv", _CSV)


@router.get("/runs/{run_id}/export/episodes.csv", **responds_with(_CSV))
async def export_episodes(run_id: int, service: TheService) -> Response:
    file = await service.export(exports.write_episodes_csv, run_id)
    return download(file, f"run-{run_id}-episodes.csv", _CSV)


@router.get("/runs/{run_id}/export/tensorboard", **responds_with(BINARY))
async def export_tensorboard(run_id: int, service: TheService) -> Response:
    """Metrics and episodes as an event file. TensorBoard finds it by the `tfevents` in its name."""
    file = await service.export(exports.write_tensorboard, run_id)
    return download(file, f"events.out.tfevents.qscope-run-{run_id}", BINARY)


@router.get("/checkpoints/{checkpoint_id}/export", **responds_with(BINARY))
async def export_agent(checkpoint_id: int, database: TheDatabase) -> Response:
    """The weights as safetensors, with the config that `qscope.agent.load_agent` needs in the metadata."""
    checkpoint = await database.read(checkpoints.get, checkpoint_id)
    policy = await database.read(manifests.read_policy, checkpoint_id)
    content = await asyncio.to_thread(pack_agent, policy.config, policy.step, policy.weights or b"")
    filename = f"run-{checkpoint.run_id}-step-{checkpoint.step}-agent.safetensors"
    return download(content, filename, BINARY)


@router.get("/checkpoints/{checkpoint_id}/export/onnx", **responds_with(BINARY))
async def export_onnx(checkpoint_id: int, service: TheService) -> Response:
    """The whole network, input scaling included. The server needs the `onnx` extra."""
    checkpoint = await service.database.read(checkpoints.get, checkpoint_id)
    filename = f"run-{checkpoint.run_id}-step-{checkpoint.step}.onnx"
    return download(await service.export_onnx(checkpoint_id), filename, BINARY)


@router.get("/runs/{run_id}/export/episodes/{index}", **responds_with(*_VIDEO_TYPES.values()))
async def export_episode_video(
    run_id: int,
    index: int,
    service: TheService,
    format: VideoFormat = "mp4",
    checkpoint: int | None = None,
    start: Count = 0,
    end: OptionalCount = None,
) -> Response:
    """A training episode, beside the Q-values of `checkpoint`, or else of the one nearest to it."""
    episode = await service.database.read(episodes.get, run_id, index)
    source = await service.database.read(checkpoints.choose, run_id, checkpoint, episode.step)
    if source.checkpoint_id is None:
        raise ConflictError("the run has no checkpoint yet")
    request = partial(RecordVideo, episode=episode, format=format, start=start, end=end)
    video = await service.inference.ask_of_checkpoint(source.checkpoint_id, request)
    return download(video, f"run-{run_id}-episode-{index}.{format}", _VIDEO_TYPES[format])


@router.get("/checkpoints/{checkpoint_id}/export/game", **responds_with(*_VIDEO_TYPES.values()))
async def export_game_video(
    checkpoint_id: int,
    service: TheService,
    format: VideoFormat = "mp4",
    seed: Annotated[int, Query(ge=0, le=MAX_SEED)] = 0,
    start: Count = 0,
    end: OptionalCount = None,
) -> Response:
    """A new episode played by this checkpoint, at the evaluation ε."""
    checkpoint = await service.database.read(checkpoints.get, checkpoint_id)
    request = partial(RecordVideo, episode=seed, format=format, start=start, end=end)
    video = await service.inference.ask_of_checkpoint(checkpoint_id, request)
    filename = f"run-{checkpoint.run_id}-step-{checkpoint.step}-seed-{seed}.{format}"
    return download(video, filename, _VIDEO_TYPES[format])
