"""How each kind of failure is answered. The body is always JSON with a `detail`."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from qscope.api.audience.redaction import NO_REASON
from qscope.config.hints import explain_unknown_key
from qscope.config.reading.files import locate
from qscope.errors import ConflictError, InputError, NotFoundError, RequestError
from qscope.service.inference.client import InferenceError

_MAX_PROBLEMS = 20
# Any other error may quote a user's code or the database, and with them a path or an argument.
_SHOWN_TO_AUDIENCE = (HTTPException, RequestValidationError, NotFoundError, ConflictError)


def _answer(status: int, detail: object, headers: Mapping[str, str] | None = None) -> Response:
    # Escaped to ASCII, as a detail may quote text that has no encoding, such as a lone surrogate.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def _unprocessable(*problems: tuple[list[Any], str, str]) -> Response:
    details = [{"loc": loc, "msg": msg, "type": kind} for loc, msg, kind in problems]
    return _answer(422, details[:_MAX_PROBLEMS])


def _message(request: Request, problem: dict[str, Any]) -> str:
    body: Any = getattr(request.scope.get("route"), "body_field", None)
    model = body and body.field_info.annotation
    if problem["type"] == "extra_forbidden" and hasattr(model, "model_fields"):
        return explain_unknown_key(model, problem["loc"][1:])
    return str(problem["msg"]).removeprefix("Value error, ")


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case InputError():
            problems = error.problems
            if "yaml" in request.headers.get("content-type", "") and request.url.path != "/api/imports":
                problems = await asyncio.to_thread(locate, problems, await request.body())
            return _unprocessable(
                *((["body", *p.field.split(".")], p.cause, "value_error") for p in problems)
            )
        case RequestValidationError():
            return _unprocessable(
                *((list(e["loc"]), _message(request, e), e["type"]) for e in error.errors())
            )
        case InferenceError():
            return _unprocessable((["body", "env"], f"the environment failed: {error}", "environment_error"))
        case ConflictError() if request.headers.get("prefer") == "quiet":
            # For the dashboard, since a browser writes every 4xx to its console as an error.
            return _answer(200, str(error), {"Preference-Applied": "quiet"})
        case HTTPException(status_code=400) if request.url.path == "/api/imports":
            return _unprocessable(
                (["body"], f"the upload is not a valid form: {error.detail}", "form_invalid")
            )
        case HTTPException(status_code=400):  # FastAPI's answer to bad UTF-8, or JSON nested too deeply
            return _unprocessable((["body"], "the body is not valid JSON", "json_invalid"))
        case HTTPException():
            return _answer(error.status_code, error.detail, error.headers)
        case RequestError():
            return _answer(error.status, str(error))
    return _answer(500, "the server failed; its console says why")


async def _handle(request: Request, error: Exception) -> Response:
    answer = await _explain(request, error)
    if getattr(request.state, "role", None) == "audience" and not isinstance(error, _SHOWN_TO_AUDIENCE):
        return _answer(answer.status_code, f"That did not work. {NO_REASON}")
    return answer


def install(app: FastAPI) -> None:
    for kind in (InputError, RequestValidationError, InferenceError, HTTPException, RequestError, Exception):
        app.add_exception_handler(kind, _handle)
