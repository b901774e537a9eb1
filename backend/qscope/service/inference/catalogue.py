"""The environments and their thumbnails. They cannot change while the server runs, so they are cached."""

from async_lru import alru_cache

from qscope.errors import InputError, NotFoundError, unknown
from qscope.protocol.rest.plan import Environment
from qscope.protocol.workers.requests import DrawThumbnail, ListEnvironments
from qscope.service.inference.client import InferenceClient, InferenceError


class Catalogue:
    def __init__(self, inference: InferenceClient) -> None:
        self._inference = inference
        self.environments = alru_cache()(self._list)
        self.thumbnail = alru_cache(maxsize=None)(self._draw)

    async def _list(self) -> list[Environment]:
        return await self._inference.ask(ListEnvironments())

    async def _draw(self, env: str) -> bytes | None:
        listed = [environment.id for environment in await self.environments()]
        if env not in listed:
            raise NotFoundError(unknown("environment", env, listed))
        try:
            return await self._inference.ask(DrawThumbnail(env))
        except (InferenceError, InputError):
            return None
