"""One move as viewers get it: the picture from before it, and what the agent thought."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qscope.envs.game import Game, Outcome
from qscope.envs.layout import Layout
from qscope.envs.pictures import encode
from qscope.envs.world import Frame as State
from qscope.learning.exploration import Move
from qscope.learning.inspection.drawing import as_url
from qscope.learning.inspection.lens import look_at
from qscope.learning.networks.approximator import Approximator
from qscope.schema.events import Frame
from qscope.schema.inspection.moments import Ahead, Extra, Extras
from qscope.schema.stream import FrameHeader, pack_frame

MOST_FRAMES_PER_SECOND = 60


def picture_of(game: Game) -> bytes:
    return encode(game.world.render())


@dataclass
class Scene:
    """A game just before a move."""

    step: int
    state: State
    picture: bytes  # empty for a move that goes undrawn
    q_values: NDArray[np.float32]
    episode_step: int
    score: float
    extras: Extras | None = None

    @staticmethod
    def of(game: Game, q_values: NDArray[np.float32], step: int, *, drawn: bool = True) -> "Scene":
        return Scene(step, game.state, picture_of(game) if drawn else b"", q_values, game.length, game.score)

    def header(self, move: Move, outcome: Outcome, gamma: float, next_value: float | None) -> FrameHeader:
        """`next_value` is max Q of the state that followed, where that is still known."""
        action, explored = move
        future = 0.0 if outcome.terminal else next_value
        td_error = None if future is None else outcome.reward + gamma * future - float(self.q_values[action])
        return FrameHeader(
            step=self.step,
            q_values=self.q_values.tolist(),
            action=action,
            explored=explored,
            reward=outcome.raw_reward,
            episode_step=self.episode_step,
            score=self.score + outcome.raw_reward,
            td_error=td_error,
            done=outcome.over,
        )


class Camera:
    """Makes frames of one game, with the extras that its viewers want."""

    def __init__(self, session: str, game: Game, approximator: Approximator) -> None:
        self._session, self._game, self._approximator = session, game, approximator
        self._layout = Layout(game.world)
        self.wanted: frozenset[Extra] = frozenset()
        self._last: tuple[Scene, FrameHeader] | None = None

    def study(self, scene: Scene) -> None:
        """Work out the extras, while the network is still the one that gave the scene's Q-values."""
        scene.extras = (
            look_at(scene.state, self._approximator, self._layout, self.wanted) if self.wanted else None
        )

    def detail(self, scene: Scene, header: FrameHeader) -> FrameHeader:
        """The game must be at the move after the scene's."""
        if scene.extras and "ahead" in self.wanted:
            scene.extras.ahead = Ahead(
                picture=as_url(picture_of(self._game)),
                q_values=self._approximator.q_values(self._game.state[None])[0].tolist(),
                ending=header.ending,
            )
        return header.model_copy(update={"extras": scene.extras})

    def frame(self, scene: Scene, header: FrameHeader) -> Frame:
        self._last = scene, header
        detailed = pack_frame(self.detail(scene, header), scene.picture) if scene.extras else None
        return Frame(self._session, pack_frame(header, scene.picture), detailed)

    def again(self) -> Frame | None:
        """The last frame, with the extras that are wanted now."""
        if self._last is None:
            return None
        self.study(self._last[0])
        return self.frame(*self._last)
