"""What routes are handed. Each is async, as FastAPI would run a plain function on a thread."""

from typing import Annotated, Any

from fastapi import Body, Depends, Query
from pydantic import BeforeValidator
from starlette.requests import HTTPConnection

from qscope.api.credentials import Credentials
from qscope.config.reading.files import parse_config
from qscope.service.service import Service
from qscope.store.columns import MAX_INTEGER
from qscope.store.engine.database import Database
from qscope.store.queries import Slice

MAX_PAGE = 10_000

Count = Annotated[int, Query(ge=0, le=MAX_INTEGER - 1)]
OptionalCount = Annotated[int | None, Query(ge=0, le=MAX_INTEGER - 1)]
# FastAPI hands over any body that is not declared as JSON unread.
JSON_OR_YAML = BeforeValidator(lambda body: parse_config(body) if isinstance(body, bytes) else body)
ConfigBody = Annotated[
    dict[str, Any],
    JSON_OR_YAML,
    Body(
        description="A run config (see GET /config/schema), as JSON or YAML.",
        examples=[{"env": "CartPole-v1"}],
    ),
]


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


async def _database(connection: HTTPConnection) -> Database:
    return (await _service(connection)).database


async def _credentials(connection: HTTPConnection) -> Credentials:
    credentials: Credentials = connection.app.state.credentials
    return credentials


async def _is_owner(connection: HTTPConnection) -> bool:
    return bool(connection.state.role == "owner")


async def _slice(limit: Annotated[int, Query(ge=0, le=MAX_PAGE)] = 1000, offset: Count = 0) -> Slice:
    return Slice(limit, offset)


TheService = Annotated[Service, Depends(_service)]
TheDatabase = Annotated[Database, Depends(_database)]
TheCredentials = Annotated[Credentials, Depends(_credentials)]
IsOwner = Annotated[bool, Depends(_is_owner)]
Paging = Annotated[Slice, Depends(_slice)]
