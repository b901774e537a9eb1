"""Deep Q-learning with experience replay: Algorithm 1 of Mnih et al. (2015)."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from qscope.envs.game import Game, Outcome
from qscope.envs.parallel import make_worlds
from qscope.envs.world import Frame, FrameSpec
from qscope.learning import schedules
from qscope.learning.agent import Agent, Report
from qscope.learning.chance import Purpose, Uniforms, episode_seed
from qscope.learning.cuda_graph import GraphedQValues, graphed_update
from qscope.learning.exploration import RULES, Move
from qscope.learning.hardware import computing, memory_device
from qscope.learning.networks.approximator import Explicit
from qscope.learning.replay.memory import Batch, Memory, MemoryLayout
from qscope.learning.replay.samplers import SAMPLERS, Uniform
from qscope.schema.config import RunConfig
from qscope.schema.events import Episode


class Step(NamedTuple):
    move: Move
    outcome: Outcome
    episode: Episode | None  # the one that this step ended
    reports: Sequence[Report]  # one for each update that followed


class Learner(Protocol):
    """A `Training` less its games, which is all that an update needs."""

    config: RunConfig
    agent: Agent
    memory: Memory
    sampler: Uniform
    step: int
    updates: int


class Training:
    """All that a run is. Between any two steps it can be saved, looked at or left."""

    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self.games = [Game(config, world) for world in make_worlds(config)]
        spec, self.actions = self.games[0].world.frame_spec, self.games[0].world.actions
        with computing(config):
            self.agent = Agent(config, spec, len(self.actions))
        self.memory = Memory(config, spec, memory_device(config, MemoryLayout(config, spec).bytes))
        self.sampler = SAMPLERS[config.replay.kind](config, self.memory)
        self.step = self.updates = 0
        self.first_step = 0  # where this memory began to fill: later than 0 in a fork of weights alone
        self.moves: list[Move] = []  # chosen for this round, and not made yet

        self._explore = RULES[config.exploration.kind]
        self._chances = Uniforms(config.seed, Purpose.EXPLORATION, config.num_envs)
        # An inspector may wrap this, to take copies on either side of an update.
        self.make_update: Callable[[], Report] = self.update
        self._rate_states: Callable[[Frame], NDArray[np.float32]] = self.agent.online.q_values
        is_explicit = isinstance(self.agent.online, Explicit)
        self._bookkeeping = torch.inference_mode(is_explicit)  # autograd's costs time even when unused
        if is_explicit and self.agent.online.device.type == "cuda":
            self._use_cuda_graphs(spec)
        # With several environments, an update follows a round's first step, and runs while the others play.
        self._update_phase = int(config.num_envs > 1) % config.train_every
        # With one, a card chooses the next move first, and then updates while that move is played.
        self._chooses_early = config.num_envs == 1 and not config.env_processes and config.device != "cpu"
        self._has_learned = False
        torch.manual_seed(config.seed)  # for a custom network's dropout

    def run(self) -> Iterator[Step]:
        """`steps` for any caller. Between two steps, the caller has its own threads and NumPy warnings."""
        settings, steps = computing(self.config), self.steps()
        while True:
            with settings:
                step = next(steps, None)
            if step is None:
                return
            yield step

    def steps(self) -> Iterator[Step]:
        """Train up to `total_steps`, yielding after each step. The environments take turns.

        Call it within `computing(config)`.
        """
        config, agent, memory = self.config, self.agent, self.memory
        self.begin()
        while self.step < config.total_steps:
            seat = self.seat
            game = self.games[seat]

            # With probability ε take a random action, and otherwise the one with the largest Q(s, a; θ).
            self.moves = self.moves or self.choose_moves()
            action, explored = move = self.moves.pop(0)

            # Make the move, and store the transition (s, a, r, s′).
            outcome = game.step(action, explored)
            memory.add(seat, action, outcome)
            self.step += 1

            episode = None
            if outcome.over:
                episode = game.record(self.step)
                self.begin_episode(seat)

            # Draw a minibatch, and take a gradient step on the loss of y − Q(s, a; θ).
            reports = self.learn() if self.step % config.train_every == self._update_phase else ()

            # Every C steps, θ⁻ ← θ.
            agent.sync_target(self.step)
            yield Step(move, outcome, episode, reports)

    @property
    def seat(self) -> int:
        """Whose turn it is."""
        return (self.step - self.first_step) % len(self.games)

    def begin(self) -> None:
        """Begin the first episodes, unless a restored run is in the middle of some."""
        if not self.memory.frames.count:
            for seat in range(len(self.games)):
                self.begin_episode(seat)

    def begin_episode(self, seat: int) -> None:
        frame = self.games[seat].reset(episode_seed(self.config.seed, self.step, seat))
        self.memory.begin_episode(seat, frame)

    def choose_moves(self) -> list[Move]:
        """A move for every environment, from at most one forward pass."""
        exploration = self.config.exploration
        level = schedules.exploration_level(exploration, self.step)
        chances = self._chances.row(self.step // (len(self.games) * exploration.repeat)).tolist()
        moves = self._explore(self._q_values, len(self.actions), level, chances)
        if self.config.env_processes:
            for game, (action, _) in zip(self.games, moves, strict=True):
                game.world.anticipate(action)
        return moves

    def _q_values(self) -> NDArray[np.float32]:
        games = self.games
        states = games[0].state[None] if len(games) == 1 else np.array([game.state for game in games])
        return self._rate_states(states)

    def learn(self) -> list[Report]:
        config = self.config
        if (
            self.step - self.first_step < config.learning_starts
            or len(self.memory.live()) < self.sampler.least
        ):
            return []
        if not self._has_learned:
            self.agent.fit_input(self.memory.frames_for_statistics())
            self._has_learned = True
        if self._chooses_early:
            self.moves = self.choose_moves()
        self.memory.mirror()
        self.agent.optimizer.set_rate(schedules.learning_rate(config.optimizer, self.step))
        reports = []
        with self._bookkeeping:
            for _ in range(config.gradient_steps):
                self.sampler.prepare(self.step, self.updates)
                reports.append(self.make_update())
                self.updates += 1
        return reports

    def update(self) -> Report:
        """Sample, learn, reprioritise: tensors of fixed shape throughout, so a CUDA graph can capture it."""
        slots, shares = self.sampler.draw()
        batch = self.memory.gather(slots)
        if (device := self.agent.online.device) != self.memory.device:
            batch, shares = Batch(*(part.to(device) for part in batch)), shares.to(device)
        report = self.agent.learn(batch, shares)
        self.sampler.feed_back(slots, report.errors)
        return report

    def _use_cuda_graphs(self, spec: FrameSpec) -> None:
        shape = (self.config.num_envs, self.config.observation.frame_stack, *spec.shape)
        self._rate_states = GraphedQValues(self.agent.online, np.zeros(shape, spec.dtype), len(self.actions))
        if self.memory.device.type == "cuda":
            self.make_update = graphed_update(self.update, self.memory.device)

    def close(self) -> None:
        for game in self.games:
            game.world.close()
