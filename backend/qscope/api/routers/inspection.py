"""The views that show why an agent does what it does."""

from typing import Annotated

from fastapi import APIRouter, Query

from qscope.api.dependencies import Count, OptionalCount
from qscope.schema.inspection.diagnosis import Ailment, Diagnosis
from qscope.schema.inspection.games import MAX_MOVES, EpisodeRecord, GameRequest, Moment, Trace
from qscope.schema.inspection.network import Network
from qscope.schema.inspection.replay import Replay
from qscope.schema.inspection.update import Backprop, Update
from qscope.schema.inspection.value_map import ValueMap
from qscope.schema.limits import MAX_SEED
from qscope.schema.resources import Run
from qscope.store.errors import ConflictError

router = APIRouter(prefix="/runs/{run_id}", tags=["inspection"])
_PENDING = "this view is not built yet"


@router.get("/episodes/find")
async def find_episode(run_id: int, step: Count, score: float | None = None) -> EpisodeRecord:
    raise ConflictError(_PENDING)


@router.get("/episodes/{index}")
async def get_episode(run_id: int, index: int) -> EpisodeRecord:
    raise ConflictError(_PENDING)


@router.get("/episodes/{index}/trace")
async def trace_episode(run_id: int, index: int, checkpoint: int | None = None) -> Trace:
    raise ConflictError(_PENDING)


@router.post("/game")
async def play_game(run_id: int, asked: GameRequest, checkpoint: int | None = None) -> Trace:
    raise ConflictError(_PENDING)


@router.get("/moment")
async def get_moment(
    run_id: int,
    checkpoint: int | None = None,
    episode: OptionalCount = None,
    seed: Annotated[int, Query(ge=0, le=MAX_SEED)] = 0,
    move: Annotated[int, Query(ge=0, le=MAX_MOVES)] = 0,
) -> Moment:
    raise ConflictError(_PENDING)


@router.get("/network")
async def get_network(run_id: int, checkpoint: int | None = None) -> Network:
    raise ConflictError(_PENDING)


@router.get("/value-map")
async def get_value_map(
    run_id: int,
    checkpoint: int | None = None,
    x: OptionalCount = None,
    y: OptionalCount = None,
    at: Annotated[list[float] | None, Query()] = None,
    resolution: Annotated[int, Query(ge=2, le=128)] = 40,
) -> ValueMap:
    raise ConflictError(_PENDING)


@router.get("/update")
async def get_update(
    run_id: int,
    checkpoint: int | None = None,
    number: OptionalCount = None,
    offset: Count = 0,
    limit: Annotated[int, Query(ge=0, le=64)] = 8,
) -> Update:
    raise ConflictError(_PENDING)


@router.post("/update/next")
async def step_to_update(run_id: int, limit: Annotated[int, Query(ge=0, le=64)] = 8) -> Update:
    raise ConflictError(_PENDING)


@router.get("/update/backprop")
async def get_backprop(
    run_id: int, checkpoint: int | None = None, number: OptionalCount = None, sample: Count = 0
) -> Backprop:
    raise ConflictError(_PENDING)


@router.get("/replay")
async def get_replay(run_id: int, checkpoint: int | None = None) -> Replay:
    raise ConflictError(_PENDING)


@router.get("/diagnosis")
async def get_diagnosis(run_id: int, checkpoint: int | None = None) -> Diagnosis:
    raise ConflictError(_PENDING)


@router.post("/diagnosis/{kind}/fork", status_code=201)
async def apply_remedy(run_id: int, kind: Ailment, checkpoint: int | None = None) -> Run:
    raise ConflictError(_PENDING)
