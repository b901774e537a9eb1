"""The routes that the audience may call, and how many of its requests are answered at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import lru_cache, wraps
from typing import Any

from fastapi import APIRouter
from fastapi.routing import APIRoute, APIWebSocketRoute
from pydantic import TypeAdapter
from pydantic.alias_generators import to_snake
from starlette.routing import BaseRoute

from qscope.api.audience.redaction import redact
from qscope.api.dependencies import MAX_PAGE
from qscope.inspection.view import all_views
from qscope.protocol.rest.resources import Page, Run
from qscope.protocol.stream import ServerMessage
from qscope.store.queries import Slice

Endpoint = Callable[..., Awaitable[Any]]

# Each queue has the number of requests that it answers at once, and the names of its routes. Together they
# take fewer than the database's readers, so the owner never waits behind a line of the audience's requests.
_QUICK_READS = """get_system list_environments list_presets list_metrics get_config_schema list_runs get_run
    list_run_metrics get_series get_episode list_checkpoints get_checkpoint list_evaluations get_evaluation
    list_experiments get_experiment"""
_LONG_READS = """list_episodes find_episode get_diagnosis summarise_experiment average_experiment
    judge_experiment summarise_runs average_runs"""
_VIEWS = [to_snake(view.__name__) for view in all_views() if view.method == "GET"]
QUEUES = [
    (2, _QUICK_READS.split()),
    (1, _LONG_READS.split()),
    (2, ["get_thumbnail", "list_lessons", *_VIEWS]),
]
_STREAM = "stream_run"

_MESSAGES: TypeAdapter[ServerMessage] = TypeAdapter(ServerMessage)


@lru_cache(maxsize=64)  # a run's viewers are all sent the same text
def redact_message(text: str) -> str:
    return redact(_MESSAGES.validate_json(text)).model_dump_json(by_alias=True)


async def _search(list_runs: Endpoint, q: str, part: Slice, **filters: Any) -> Page[Run]:
    """Among redacted runs. The database's own search would tell whether a guess at a secret is right."""
    words = q.casefold().split()

    def matches(run: Run) -> bool:
        text = f"{run.name} {run.config.env} {run.environment.title}".casefold()
        return all(word in text for word in words)

    everything = await list_runs(q="", part=Slice(MAX_PAGE), **filters)
    found = await asyncio.to_thread(lambda: list(filter(matches, map(redact, everything.items))))
    return Page[Run](items=found[part.offset :][: part.limit], total=len(found))


def _for_audience(endpoint: Endpoint, queue: asyncio.Semaphore) -> Endpoint:
    @wraps(endpoint)
    async def answer(**arguments: Any) -> Any:
        async with queue:
            if arguments.get("q"):
                return await _search(endpoint, **arguments)
            return redact(await endpoint(**arguments))

    return answer


def audience_router(routes: Iterable[BaseRoute]) -> APIRouter:
    """Those of the owner's routes that are listed above, each with its response redacted."""
    queue_of: dict[str, asyncio.Semaphore] = {}
    for at_once, names in QUEUES:
        queue_of |= dict.fromkeys(names, asyncio.Semaphore(at_once))
    router = APIRouter()
    for route in routes:
        if isinstance(route, APIRoute) and route.name in queue_of:
            router.get(route.path, tags=route.tags)(_for_audience(route.endpoint, queue_of[route.name]))
        elif isinstance(route, APIWebSocketRoute) and route.name == _STREAM:
            router.websocket(route.path)(route.endpoint)
    return router
