"""The views that show why an agent does what it does."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from qscope.api.dependencies import Count, IsOwner, OptionalCount, TheDatabase, TheService
from qscope.schema.inspection.diagnosis import Ailment, Diagnosis
from qscope.schema.inspection.games import MAX_MOVES, EpisodeRecord, GameRequest, Moment, Trace
from qscope.schema.inspection.network import Network
from qscope.schema.inspection.replay import Replay
from qscope.schema.inspection.update import Backprop, Update
from qscope.schema.inspection.value_map import Plane, ValueMap
from qscope.schema.limits import MAX_SEED
from qscope.schema.resources import Run
from qscope.service import doctor
from qscope.service.inspector import Subject
from qscope.store import episodes

router = APIRouter(prefix="/runs/{run_id}", tags=["inspection"])

Samples = Annotated[int, Query(ge=0, le=64, description="How many of the batch's transitions to draw.")]
Coordinate = Annotated[float, Field(ge=-1e30, le=1e30)]


async def _subject(
    run_id: int,
    is_owner: IsOwner,
    checkpoint: Annotated[int | None, Query(description="Left out, the run as it is now.")] = None,
) -> Subject:
    return Subject(run_id, checkpoint, is_owner)


TheSubject = Annotated[Subject, Depends(_subject)]


@router.get("/episodes/find")
async def find_episode(
    run_id: int,
    step: Count,
    database: TheDatabase,
    score: Annotated[float | None, Query(allow_inf_nan=False)] = None,
) -> EpisodeRecord:
    """The last episode to end by `step` with this score: the one behind a point's `min` or `max`."""
    return await database.read(episodes.find, run_id, step, score)


@router.get("/episodes/{index}")
async def get_episode(run_id: int, index: int, database: TheDatabase) -> EpisodeRecord:
    return await database.read(episodes.describe, run_id, index)


@router.get("/episodes/{index}/trace")
async def trace_episode(subject: TheSubject, index: int, service: TheService) -> Trace:
    """Play a training episode again, with the Q-values of `checkpoint`, or else of the nearest."""
    return await service.inspector.trace_episode(subject, index)


@router.post("/game")
async def play_game(subject: TheSubject, asked: GameRequest, service: TheService) -> Trace:
    """Play a game of your own, and have the agent rate each move. Nothing is kept."""
    return await service.inspector.play(subject, asked)


@router.get("/moment")
async def get_moment(
    subject: TheSubject,
    service: TheService,
    episode: OptionalCount = None,
    seed: Annotated[int, Query(ge=0, le=MAX_SEED)] = 0,
    move: Annotated[int, Query(ge=0, le=MAX_MOVES)] = 0,
) -> Moment:
    """Saliency, activations and what the agent sees, at a move of a training episode or of a new game."""
    return await service.inspector.moment(subject, episode, seed, move)


@router.get("/network")
async def get_network(subject: TheSubject, service: TheService) -> Network:
    return await service.inspector.network(subject)


@router.get("/value-map")
async def get_value_map(
    subject: TheSubject,
    service: TheService,
    x: OptionalCount = None,
    y: OptionalCount = None,
    at: Annotated[list[Coordinate] | None, Query(description="A value for each dimension.")] = None,
    resolution: Annotated[int, Query(ge=2, le=128)] = 40,
) -> ValueMap:
    """`x` and `y` choose from the `dimensions`. The others are held `at` a value, or at their median."""
    return await service.inspector.value_map(subject, Plane(x, y, tuple(at) if at else None, resolution))


@router.get("/update")
async def get_update(
    subject: TheSubject,
    service: TheService,
    number: OptionalCount = None,
    offset: Count = 0,
    limit: Samples = 8,
) -> Update:
    """The trainer's next update, or its last if it is held still. Of a full checkpoint, the one to come."""
    return await service.inspector.update(subject, number, offset, limit)


@router.post("/update/next")
async def step_to_update(run_id: int, service: TheService, limit: Samples = 8) -> Update:
    """Let the trainer go on to its next update, even if it is slowed or held still."""
    return await service.inspector.next_update(Subject(run_id, None, is_owner=True), limit)


@router.get("/update/backprop")
async def get_backprop(
    subject: TheSubject, service: TheService, number: OptionalCount = None, sample: Count = 0
) -> Backprop:
    return await service.inspector.backprop(subject, number, sample)


@router.get("/replay")
async def get_replay(subject: TheSubject, service: TheService) -> Replay:
    return await service.inspector.replay(subject)


@router.get("/diagnosis")
async def get_diagnosis(subject: TheSubject, database: TheDatabase) -> Diagnosis:
    return await doctor.diagnose(database, subject.run_id, subject.checkpoint_id)


@router.post("/diagnosis/{kind}/fork", status_code=201)
async def apply_remedy(subject: TheSubject, kind: Ailment, service: TheService) -> Run:
    """Start a run with the changes that a finding suggests."""
    diagnosis = await doctor.diagnose(service.database, subject.run_id, subject.checkpoint_id)
    started = await doctor.apply_remedy(service.database, service.launcher, subject.run_id, diagnosis, kind)
    return await service.get_run_once_scheduled(started)
