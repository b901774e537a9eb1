"""The application: its routes, and the OpenAPI document that describes them."""

from typing import Any

from fastapi import FastAPI, HTTPException
from fastapi.openapi.constants import REF_TEMPLATE
from pydantic import TypeAdapter
from starlette.types import Receive, Scope, Send

from qscope.api import errors, pages
from qscope.api.audience.routes import audience_router
from qscope.api.routers import (
    access,
    catalogue,
    checkpoints,
    comparison,
    exchange,
    experiments,
    ingest,
    inspection,
    lessons,
    records,
    runs,
    stream,
)
from qscope.protocol.stream import FrameHeader, ServerMessage, ViewerMessage
from qscope.service.service import VERSION

_ROUTES = (
    runs,
    records,
    checkpoints,
    inspection,
    comparison,
    experiments,
    lessons,
    exchange,
    ingest,
    catalogue,
    access,
    stream,
)
_STREAM_MODELS: dict[str, Any] = {
    "ServerMessage": ServerMessage,
    "ViewerMessage": ViewerMessage,
    "FrameHeader": FrameHeader,
}


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds what OpenAPI cannot find in the routes: the token, and the websocket's messages."""
        spec = super().openapi()
        if "security" not in spec:
            spec["security"] = [{"token": []}]
            spec["servers"] = [{"url": ".."}]  # from /api/openapi.json, wherever a proxy puts that
            components = spec["components"]
            components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            for name, model in _STREAM_MODELS.items():
                schema = TypeAdapter(model).json_schema(mode="serialization", ref_template=REF_TEMPLATE)
                components["schemas"] = {**schema.pop("$defs", {}), name: schema, **components["schemas"]}
        return spec


def _empty_app() -> FastAPI:
    app = Application(
        title="qscope",
        summary="Train a DQN agent and watch it learn.",
        version=VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,  # such a redirect is absolute, and would lose a proxy's path
        generate_unique_id_function=lambda route: route.name,
    )
    errors.install(app)
    pages.install_api_docs(app)
    return app


def create_app() -> FastAPI:
    """The owner's. Serving needs `state.service` and `state.credentials`, and a `Guard` in front."""
    app = _empty_app()
    for module in _ROUTES:
        app.include_router(module.router, prefix="/api")
    pages.install_dashboard(app)
    return app


async def _refuse(_scope: Scope, _receive: Receive, _send: Send) -> None:
    raise HTTPException(403, "this link can only watch")


def create_audience_app() -> FastAPI:
    """It has only the routes that watching needs, so a new route is closed to the audience."""
    app = _empty_app()
    routes = (route for module in _ROUTES for route in module.router.routes)
    app.include_router(audience_router(routes), prefix="/api")
    app.mount("/", _refuse)
    return app
