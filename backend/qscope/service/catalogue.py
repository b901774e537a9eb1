"""What the player knows about environments. It cannot change while the server runs, so it is asked once."""

from qscope.schema.commands import DrawThumbnail, ListEnvironments
from qscope.schema.plan import Environment
from qscope.schema.problems import InputError, unknown
from qscope.service.player import Player, PlayerError
from qscope.store.errors import NotFoundError


class Catalogue:
    def __init__(self, player: Player) -> None:
        self._player = player
        self._environments: list[Environment] | None = None
        self._thumbnails: dict[str, bytes | None] = {}

    async def environments(self) -> list[Environment]:
        if self._environments is None:
            self._environments = await self._player.ask(ListEnvironments())
        return self._environments

    async def thumbnail(self, env: str) -> bytes:
        if env not in self._thumbnails:
            listed = [environment.id for environment in await self.environments()]
            if env not in listed:
                raise NotFoundError(unknown("environment", env, listed))
            try:
                self._thumbnails[env] = await self._player.ask(DrawThumbnail(env))
            except (PlayerError, InputError):
                self._thumbnails[env] = None
        if picture := self._thumbnails[env]:
            return picture
        raise NotFoundError(f"{env} cannot be drawn")
