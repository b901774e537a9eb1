"""A recorded episode that can be wound to any move."""

from collections.abc import Iterator
from functools import lru_cache

from qscope.envs.game import Bookmark, Game, Outcome, moves_of
from qscope.schema.events import Episode

_MOVES_BETWEEN_BOOKMARKS = 100


@lru_cache(maxsize=8)
def _bookmarks(settings: str, episode: Episode) -> dict[int, Bookmark]:
    """Shared within a process, so that whoever has played an episode once makes seeking quick for all."""
    return {}


class Reel:
    def __init__(self, game: Game, episode: Episode) -> None:
        self._game, self.episode = game, episode
        self._moves = moves_of(episode)
        self._bookmarks = _bookmarks(game.settings, episode)
        self._rewind()

    def _rewind(self) -> None:
        self._game.reset(self.episode.seed)
        self.is_over = False

    @property
    def next_move(self) -> tuple[int, bool]:
        return self._moves[self._game.length]

    def step(self) -> Outcome:
        """The outcome is `over` at the last move, even where the environment did not repeat itself."""
        game = self._game
        outcome = game.step(*self.next_move)
        self.is_over = outcome.over or game.length == len(self._moves)
        if game.length % _MOVES_BETWEEN_BOOKMARKS == 0 and (bookmark := game.bookmark()):
            self._bookmarks[game.length] = bookmark
        return outcome._replace(over=self.is_over)

    def wind_to(self, move: int) -> Iterator[None]:
        """Stop just before a move, or before the last. It yields as it goes, and may be left unfinished."""
        game, move = self._game, min(move, len(self._moves) - 1)
        # Strictly before, since it takes a step to redraw the picture.
        nearest = max((at for at in self._bookmarks if at < move), default=0)
        if self.is_over or not nearest <= game.length <= move:
            if nearest:
                game.go_to(self._bookmarks[nearest])
                self.is_over = False
            else:
                self._rewind()
        while game.length < move and not self.is_over:
            self.step()
            yield
