"""Deep Q-learning with experience replay: Algorithm 1 of Mnih et al. (2015)."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from qscope.config.heads import CategoricalHead
from qscope.config.run import RunConfig
from qscope.envs.adapter.info import EpisodeInfo
from qscope.envs.base import Observation
from qscope.envs.parallel import make_envs
from qscope.envs.runner import Outcome, Runner, mask_illegal, states_of
from qscope.learning.agent import UpdateStats
from qscope.learning.exploration import Choice, Explorer
from qscope.learning.fast.cuda_graph import GraphedQValues
from qscope.learning.fast.explicit import Explicit
from qscope.learning.heads.return_range import ReturnRange
from qscope.learning.holding import Holding
from qscope.learning.learner import Learner
from qscope.learning.rng import episode_seed
from qscope.protocol.workers.events import Episode


class Step(NamedTuple):
    choice: Choice
    outcome: Outcome
    episode: Episode | None  # the one that this step ended
    updates: Sequence[UpdateStats]  # those that were made along with it
    info: EpisodeInfo | None = None  # what the environment reported in the episode that ended


class Training(Learner):
    """A learner with its environments. Between any two steps it can be saved, looked at or left."""

    def __init__(self, config: RunConfig) -> None:
        self.runners = [Runner(config, env) for env in make_envs(config)]
        spec, self.actions = self.runners[0].env.observation_spec, self.runners[0].env.actions
        super().__init__(config, spec, len(self.actions))
        self.explorer = Explorer(config, self.agent.online.network)
        longest_hold = config.exploration.hold
        self.holding = Holding(config.seed, longest_hold, config.num_envs) if longest_hold > 1 else None
        head = config.head
        follows_returns = head.low is None if isinstance(head, CategoricalHead) else head.normalize
        self.return_range = ReturnRange(config.gamma, config.num_envs) if follows_returns else None
        self.user_parts += [self.explorer.part] if self.explorer.part else []
        self.choices: list[Choice] = []  # chosen for this round, and not taken yet

        online = self.agent.online
        self._q_of_states: Callable[[Observation], NDArray[np.float32]] = online.q_values
        if isinstance(online, Explicit) and online.device.type == "cuda":
            states = np.zeros((config.num_envs, config.observation.frame_stack, *spec.shape), spec.dtype)
            self._q_of_states = GraphedQValues(online, states, len(self.actions), self.explorer.noise)
        # One environment on the CPU has nothing to overlap, and keeps the textbook's order.
        self._overlaps = config.num_envs > 1 or config.device != "cpu"
        self._has_learned, self._has_masks = False, config.actions.masks
        self._all_actions: Sequence[Sequence[int]] = [range(len(self.actions))] * config.num_envs
        torch.manual_seed(config.seed)  # for users' parts, such as a network with dropout

    def run(self) -> Iterator[Step]:
        """`steps` for any caller. Between two steps, the caller has its own threads and NumPy warnings."""
        steps = self.steps()
        while True:
            with self.computing:
                step = next(steps, None)
            if step is None:
                return
            yield step

    def steps(self) -> Iterator[Step]:
        """Train up to `total_steps`, yielding after each step. In a round, every environment takes one.

        Call it within `with training.computing`.
        """
        config, agent, replay_buffer = self.config, self.agent, self.replay_buffer
        self.begin()
        while self.step < config.total_steps:
            env_index = self.env_index
            runner = self.runners[env_index]
            updates: Sequence[UpdateStats] = ()

            # With probability ε take a random action, and otherwise the one with the largest Q(s, a; θ).
            if not self.choices:
                self.choices = self.choose_actions()
                if self._overlaps:  # learn from the last round while the environments play this one
                    updates = self.learn()
            action, explored = choice = self.choices.pop(0)

            # Take the action, and store the transition (s, a, r, s′).
            outcome = runner.step(action, explored)
            replay_buffer.add(env_index, action, outcome)
            self.step += 1
            if outcome.reward:
                self.explorer.rewarded_at = self.step
            if self.return_range and self.return_range.add(env_index, outcome):
                agent.cover_returns(self.return_range.low, self.return_range.high, self.updates > 0)

            episode = info = None
            if outcome.done:
                episode, info = runner.record(self.step), runner.info
                self.begin_episode(env_index)

            if not self._overlaps:
                updates = self.learn()
            yield Step(choice, outcome, episode, updates, info)

    @property
    def env_index(self) -> int:
        """The environment that steps next."""
        return (self.step - self.first_step) % len(self.runners)

    def begin(self) -> None:
        """Begin the first episodes, unless a restored run is in the middle of some."""
        if not self.replay_buffer.frames.count:
            for env_index in range(len(self.runners)):
                self.begin_episode(env_index)

    def begin_episode(self, env_index: int) -> None:
        frame = self.runners[env_index].reset(episode_seed(self.config.seed, self.step, env_index))
        self.replay_buffer.begin_episode(env_index, frame, self.runners[env_index].env.mask)
        if self.holding:
            self.holding.let_go(env_index)

    def choose_actions(self) -> list[Choice]:
        """An action for every environment, from at most one forward pass."""
        legal = (
            [runner.env.legal_actions() for runner in self.runners] if self._has_masks else self._all_actions
        )
        choices = self.explorer.choose(self.step, self._states, self._q_values, legal)
        if self.holding:
            choices = self.holding.apply(self.step, choices, legal)
        if self.config.env_processes:
            for runner, (action, _) in zip(self.runners, choices, strict=True):
                runner.env.anticipate(action)
        return choices

    def _states(self) -> Observation:
        return states_of(self.runners)

    def _q_values(self) -> NDArray[np.float32]:
        return mask_illegal(self._q_of_states(states_of(self.runners)), self.runners)

    def learn(self) -> list[UpdateStats]:
        """Do what fell due during the last whole round."""
        updates = []
        for step in range(self.step - len(self.runners) + 1, self.step + 1):
            # Draw a minibatch, and take a gradient step on the loss of y − Q(s, a; θ).
            if step % self.config.train_every == 0 and self.can_learn(step):
                if not self._has_learned:
                    self.agent.fit_input(self.replay_buffer.frames_for_statistics())
                    self._has_learned = True
                updates += self.update(self.config.gradient_steps)

            # Every C steps, θ⁻ ← θ.
            self.agent.sync_target(step)
        return updates

    def close(self) -> None:
        for runner in self.runners:
            runner.env.close()
