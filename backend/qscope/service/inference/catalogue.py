"""What the player knows about environments. It cannot change while the server runs, so it is asked once."""

from qscope.errors import InputError, NotFoundError, unknown
from qscope.protocol.rest.plan import Environment
from qscope.protocol.workers.requests import DrawThumbnail, ListEnvironments
from qscope.service.inference.client import InferenceClient, InferenceError


class Catalogue:
    def __init__(self, inference: InferenceClient) -> None:
        self._inference = inference
        self._environments: list[Environment] | None = None
        self._thumbnails: dict[str, bytes | None] = {}

    async def environments(self) -> list[Environment]:
        if self._environments is None:
            self._environments = await self._inference.ask(ListEnvironments())
        return self._environments

    async def thumbnail(self, env: str) -> bytes:
        if env not in self._thumbnails:
            listed = [environment.id for environment in await self.environments()]
            if env not in listed:
                raise NotFoundError(unknown("environment", env, listed))
            try:
                self._thumbnails[env] = await self._inference.ask(DrawThumbnail(env))
            except (InferenceError, InputError):
                self._thumbnails[env] = None
        if picture := self._thumbnails[env]:
            return picture
        raise NotFoundError(f"{env} cannot be drawn")
