"""The views that show why an agent does what it does."""

from functools import partial
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args, get_type_hints

from fastapi import APIRouter, Depends, Query
from pydantic.alias_generators import to_snake

from qscope.api.dependencies import Count, IsOwner, TheDatabase, TheService
from qscope.inspection.view import View, all_views
from qscope.inspection.views.update import GetUpdate, Samples, Update
from qscope.protocol.rest.diagnosis import Diagnosis, FindingKind
from qscope.protocol.rest.inspection import EpisodeRecord
from qscope.protocol.rest.resources import Run
from qscope.service.inspector import Subject
from qscope.service.runs import diagnosing
from qscope.service.service import Service
from qscope.store.records import episodes

router = APIRouter(prefix="/runs/{run_id}", tags=["inspection"])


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


def _add_route(view: type[View[Any]]) -> None:
    """The view's fields become the route's parameters, and its name and docstring the route's."""

    async def answer(subject: Subject, service: Service, **parameters: Any) -> Any:
        return await service.inspector.answer(subject, view(**parameters))

    keyword = partial(Parameter, kind=Parameter.KEYWORD_ONLY)
    parameters = [keyword("subject", annotation=TheSubject), keyword("service", annotation=TheService)]
    hints = get_type_hints(view, include_extras=True)
    for name, field in signature(view).parameters.items():
        hint = hints[name] if field.default is Parameter.empty else Annotated[hints[name], Query()]
        parameters.append(keyword(name, annotation=hint, default=field.default))
    reply = get_args(view.__orig_bases__[0])[0]  # type: ignore[attr-defined]
    answer.__signature__ = Signature(parameters, return_annotation=reply)  # type: ignore[attr-defined]
    answer.__name__, answer.__doc__ = to_snake(view.__name__), view.__doc__
    router.add_api_route(view.path, answer, methods=[view.method])


for view in all_views():
    _add_route(view)


@router.post("/update/next")
async def step_to_update(run_id: int, service: TheService, limit: Samples = 8) -> Update:
    """Let the trainer go on to its next update, even if it is slowed or held still."""
    subject = Subject(run_id, None, is_owner=True)
    number = await service.inspector.step_to_update(subject)
    return await service.inspector.answer(subject, GetUpdate(number, limit=limit))


@router.get("/diagnosis")
async def get_diagnosis(subject: TheSubject, database: TheDatabase) -> Diagnosis:
    return await diagnosing.diagnose(database, subject.run_id, subject.checkpoint_id)


@router.post("/diagnosis/{kind}/fork", status_code=201)
async def apply_remedy(subject: TheSubject, kind: FindingKind, service: TheService) -> Run:
    """Start a run with the changes that a finding suggests."""
    started = await diagnosing.apply_remedy(
        service.database, service.launcher, subject.run_id, subject.checkpoint_id, kind
    )
    return await service.get_run_once_scheduled(started)
