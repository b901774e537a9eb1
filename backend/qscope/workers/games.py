"""Games kept for their next use, since loading a ROM takes longer than loading weights."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from qscope.envs.game import Game, settings_of
from qscope.schema.config import RunConfig

_MOST_IDLE = 8


def discard(game: Game) -> None:
    with suppress(Exception, SystemExit):  # an environment that cannot close is no reason to fail
        game.world.close()


class Games:
    def __init__(self) -> None:
        self._idle: list[Game] = []  # the one that was used last comes last

    def take(self, config: RunConfig) -> Game:
        settings = settings_of(config)
        if game := next((game for game in reversed(self._idle) if game.settings == settings), None):
            self._idle.remove(game)
        return game or Game(config)

    def put_back(self, game: Game) -> None:
        game.world.show_effects(False)
        self._idle.append(game)
        if len(self._idle) > _MOST_IDLE:
            discard(self._idle.pop(0))

    @contextmanager
    def borrow(self, config: RunConfig) -> Iterator[Game]:
        game = self.take(config)
        try:
            yield game
        finally:
            self.put_back(game)
