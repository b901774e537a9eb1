"""One step as viewers get it: the picture from before it, and what the agent thought."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from qscope.envs.base import Observation
from qscope.envs.layout import Layout
from qscope.envs.runner import Outcome, Runner
from qscope.inspection.distributions import for_a_frame
from qscope.inspection.drawing import as_url, picture_of
from qscope.inspection.overlays import compute_extras
from qscope.learning.exploration import Choice
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.overlays import Ahead, Extra, Extras
from qscope.protocol.rest.resources import ReturnDistribution
from qscope.protocol.stream import FrameHeader, pack_frame
from qscope.protocol.workers.events import Frame

MOST_FRAMES_PER_SECOND = 60


@dataclass
class Scene:
    """An episode just before a step."""

    step: int
    state: Observation
    picture: bytes  # empty for a step that is not drawn
    q_values: NDArray[np.float32]
    episode_step: int
    score: float
    illegal: list[int]
    distributions: list[ReturnDistribution | None] | None
    extras: Extras | None = None

    def header(self, choice: Choice, outcome: Outcome, gamma: float, next_value: float | None) -> FrameHeader:
        """`next_value` is max Q of the state that followed, where that is still known."""
        action, explored = choice
        future = 0.0 if outcome.terminal else next_value
        td_error = None if future is None else outcome.reward + gamma * future - float(self.q_values[action])
        return FrameHeader(
            step=self.step,
            q_values=self.q_values.tolist(),
            illegal=self.illegal,
            distributions=self.distributions,
            action=action,
            explored=explored,
            reward=outcome.raw_reward,
            episode_step=self.episode_step,
            score=self.score + outcome.raw_reward,
            td_error=td_error,
            done=outcome.done,
        )


class FrameMaker:
    """Makes frames of one environment, with the extras that its viewers want."""

    def __init__(self, session: str, runner: Runner, approximator: Approximator) -> None:
        self._session, self._runner, self._approximator = session, runner, approximator
        self._layout = Layout(runner.env)
        self.wanted: frozenset[Extra] = frozenset()
        self._last: tuple[Scene, FrameHeader] | None = None

    def capture(self, q_values: NDArray[np.float32], step: int, *, drawn: bool = True) -> Scene:
        runner = self._runner
        picture = picture_of(runner) if drawn else b""
        state, illegal = runner.state, runner.env.illegal_actions()
        distributions = for_a_frame(self._approximator, state, q_values) if drawn else None
        return Scene(step, state, picture, q_values, runner.length, runner.score, illegal, distributions)

    def add_extras(self, scene: Scene) -> None:
        """Work out the extras, while the network is still the one that gave the scene's Q-values."""
        scene.extras = (
            compute_extras(scene.state, self._approximator, self._layout, self.wanted, scene.illegal)
            if self.wanted
            else None
        )

    def with_extras(self, scene: Scene, header: FrameHeader) -> FrameHeader:
        """The environment must be one step past the scene."""
        if scene.extras and "ahead" in self.wanted:
            q_values = self._approximator.q_values_now(self._runner)
            scene.extras.ahead = Ahead(
                picture=as_url(picture_of(self._runner)),
                q_values=q_values.tolist(),
                distributions=for_a_frame(self._approximator, self._runner.state, q_values),
                illegal=self._runner.env.illegal_actions(),
                ending=header.ending,
            )
        return header.model_copy(update={"extras": scene.extras})

    def frame(self, scene: Scene, header: FrameHeader) -> Frame:
        self._last = scene, header
        detailed = pack_frame(self.with_extras(scene, header), scene.picture) if scene.extras else None
        return Frame(self._session, pack_frame(header, scene.picture), detailed)

    def again(self) -> Frame | None:
        """The last frame, with the extras that are wanted now."""
        if self._last is None:
            return None
        self.add_extras(self._last[0])
        return self.frame(*self._last)
