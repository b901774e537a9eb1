"""Playing a recorded episode again, with seeking to any step."""

from collections.abc import Iterator
from functools import lru_cache

from qscope.envs.runner import Bookmark, Outcome, Runner, choices_of
from qscope.protocol.workers.events import Episode

_STEPS_BETWEEN_BOOKMARKS = 100


@lru_cache(maxsize=8)
def _bookmarks(settings: str, episode: Episode) -> dict[int, Bookmark]:
    """Shared within a process, so that whoever has played an episode once makes seeking quick for all."""
    return {}


class EpisodeReplayer:
    def __init__(self, runner: Runner, episode: Episode) -> None:
        self._runner, self.episode = runner, episode
        self._moves = choices_of(episode)
        self._bookmarks = _bookmarks(runner.settings, episode)
        self._rewind()

    def _rewind(self) -> None:
        self._runner.reset(self.episode.seed, self.episode.rng_state)
        self.is_done = False

    @property
    def next_choice(self) -> tuple[int, bool]:
        return self._moves[self._runner.length]

    def step(self) -> Outcome:
        """The outcome is `done` at the last step, even where the environment did not repeat itself."""
        runner = self._runner
        outcome = runner.step(*self.next_choice)
        self.is_done = outcome.done or runner.length == len(self._moves)
        if runner.length % _STEPS_BETWEEN_BOOKMARKS == 0 and (bookmark := runner.bookmark()):
            self._bookmarks[runner.length] = bookmark
        return outcome._replace(done=self.is_done)

    def seek(self, step: int) -> Iterator[None]:
        """Stop just before a step, or before the last. It yields as it goes, and may be left unfinished."""
        runner, step = self._runner, min(step, len(self._moves) - 1)
        # Strictly before, since it takes a step to redraw the picture.
        nearest = max((at for at in self._bookmarks if at < step), default=0)
        if self.is_done or not nearest <= runner.length <= step:
            if nearest:
                runner.go_to(self._bookmarks[nearest])
                self.is_done = False
            else:
                self._rewind()
        while runner.length < step and not self.is_done:
            self.step()
            yield
