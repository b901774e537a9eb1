"""What a view of a policy has to work with."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from qscope.config.run import RunConfig
from qscope.envs.base import Observation
from qscope.envs.layout import Layout
from qscope.envs.runner import Runner
from qscope.inspection.frames import FrameMaker
from qscope.inspection.rollout import Rollout
from qscope.inspection.tracing import Stage, trace
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.rest.inspection import Source
from qscope.protocol.workers.events import Episode


@dataclass
class PolicyAnalysis:
    config: RunConfig
    source: Source
    runner: Runner
    approximator: Approximator
    episode: Episode | None = None  # the one that the view's `episode_index` names
    recent_episodes: Sequence[Episode] = ()  # newest first

    def __post_init__(self) -> None:
        self.layout = Layout(self.runner.env)
        self.frame_maker = FrameMaker("", self.runner, self.approximator)

    def rollout(self, seed: int = 0) -> Rollout:
        """The view's episode if it has one, or else a new one with the run's evaluation ε."""
        return Rollout(self.runner, self.approximator, self.episode or seed, self.config.evaluation.epsilon)

    @torch.no_grad()
    def stages(self, state: Observation) -> list[Stage]:
        """The network's layers, with what each makes of this state."""
        return trace(self.approximator.network, torch.tensor(state[None]))[1]
