"""What there is to choose from, and the state of the machine."""

from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from qscope.api.dependencies import ConfigBody, IsOwner, TheService
from qscope.api.downloads import responds_with
from qscope.config.presets import PRESET_DESCRIPTIONS
from qscope.config.run import RunConfig
from qscope.errors import NotFoundError
from qscope.metrics import METRICS, Metric
from qscope.protocol.rest.plan import Environment, RegisteredPart
from qscope.protocol.rest.previews import Preview
from qscope.protocol.rest.resources import Health, Preset, System
from qscope.protocol.workers.requests import ListParts

router = APIRouter(tags=["catalogue"])
_config_schema = cache(RunConfig.model_json_schema)


@router.get("/health", openapi_extra={"security": []})
async def get_health() -> Health:
    return Health()


@router.get("/system")
async def get_system(service: TheService, is_owner: IsOwner) -> System:
    return await service.describe_system(read_only=not is_owner)


@router.get("/environments")
async def list_environments(service: TheService) -> list[Environment]:
    return await service.catalogue.environments()


@router.get("/environments/thumbnail", **responds_with("image/png"))
async def get_thumbnail(
    env: Annotated[str, Query(alias="id", max_length=200)], service: TheService
) -> Response:
    if not (picture := await service.catalogue.thumbnail(env)):
        raise NotFoundError(f"{env} cannot be drawn")
    return Response(picture, headers={"Cache-Control": "private, max-age=86400"}, media_type="image/png")


@router.get("/parts")
async def list_parts(service: TheService) -> list[RegisteredPart]:
    """Your own rules, losses, ways to explore and networks, each with the schema of its settings."""
    return await service.inference.ask(ListParts())


@router.get("/presets")
async def list_presets() -> list[Preset]:
    return [Preset(name=name, description=text) for name, text in PRESET_DESCRIPTIONS.items()]


@router.get("/metrics")
async def list_metrics() -> list[Metric]:
    return list(METRICS.values())


@router.get("/config/schema")
async def get_config_schema() -> dict[str, Any]:
    """The JSON Schema of a run config. Its descriptions are the help text."""
    return _config_schema()


@router.post("/config/preview")
async def preview_config(config: ConfigBody, service: TheService) -> Preview:
    """Checks a config as POST /runs does, and says what it would cost. Creates nothing."""
    return await service.launcher.preview(config)
