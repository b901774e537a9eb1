"""An episode whose actions are the network's, a person's, or those of a recorded episode."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from qscope.envs.replayer import EpisodeReplayer
from qscope.envs.runner import Runner
from qscope.learning.monitoring.evaluation import Actor, PolicyStep
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.overlays import Rating
from qscope.protocol.workers.events import Episode


class Rollout:
    """One episode, which starts from a seed or follows a record. The network rates each state once."""

    def __init__(
        self, runner: Runner, approximator: Approximator, start: Episode | int, epsilon: float
    ) -> None:
        self.runner, self._approximator = runner, approximator
        self.replayer = EpisodeReplayer(runner, start) if isinstance(start, Episode) else None
        self._seed = start.seed if isinstance(start, Episode) else start
        self._actor = Actor(self._seed, epsilon)
        self._begin()

    def _begin(self) -> None:
        if not self.replayer:
            self.runner.reset(self._seed)
        self.is_done = False
        self._human_actions = self._agreed = 0
        self.forget_q_values()

    def forget_q_values(self) -> None:
        """The state or the weights have changed."""
        self._q_values: NDArray[np.float32] | None = None

    @property
    def q_values(self) -> NDArray[np.float32]:
        if self._q_values is None:
            self._q_values = self._approximator.q_values_now(self.runner)
        return self._q_values

    def step(self, action: int | None = None) -> PolicyStep:
        """`action` is a person's, which a recorded episode ignores. It must be legal."""
        q_values = self.q_values
        if self.replayer:
            choice, outcome = self.replayer.next_choice, self.replayer.step()
        else:
            choice = self._actor.choose(q_values, self.runner) if action is None else (action, False)
            outcome = self.runner.step(*choice)
        self.is_done = outcome.done
        self.forget_q_values()
        return PolicyStep(q_values, choice, outcome)

    def skip(self) -> None:
        """Take a step that nobody looks at. A recorded one needs no network."""
        if self.replayer:
            self.is_done = self.replayer.step().done
            self.forget_q_values()
        else:
            self.step()

    @property
    def has_mismatch(self) -> bool:
        """Whether a recorded episode has ended differently from its record."""
        return bool(self.replayer and self.is_done and not self.runner.repeats(self.replayer.episode))

    def rate(self, step: PolicyStep) -> Rating:
        """For each of a person's actions."""
        chosen = step.q_values[step.choice[0]]
        rank = 1 + int((step.q_values > chosen).sum())
        self._human_actions += 1
        self._agreed += rank == 1
        regret = float(step.q_values.max() - chosen)
        return Rating(regret=regret, rank=rank, moves=self._human_actions, agreed=self._agreed)

    def seek(self, step: int) -> Iterator[None]:
        """Stop just before a step, unless the episode ends first. It yields as it goes."""
        if self.replayer:
            yield from self.replayer.seek(step)
            self.is_done = self.replayer.is_done
            self.forget_q_values()
            return
        if step < self.runner.length or self.is_done:
            self._begin()
        while self.runner.length < step and not self.is_done:
            self.step()
            yield
