"""Taking specimens from a learner: only copying and counting, since a trainer waits meanwhile."""

from collections.abc import Callable
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from qscope.learning.agent import Agent, Report
from qscope.learning.networks.approximator import Approximator
from qscope.learning.replay.memory import Memory
from qscope.learning.replay.samplers import Prioritized
from qscope.learning.snapshot import optimizer_state
from qscope.learning.training import Learner
from qscope.schema.inspection.parts import InapplicableError
from qscope.schema.inspection.replay import Contents, Histogram
from qscope.schema.inspection.specimens import Drawn, ReplaySpecimen, UpdateSpecimen
from qscope.schema.problems import in_bytes

_LARGEST_SPECIMEN = 256 * 2**20
_BARS = 24
_MOST_EXAMINED = 8192
_EXAMINED_BYTES = 6 * 2**20
_BY_PRIORITY = 16
_STRETCHES = 32
_LONGEST_STRETCH_BYTES = 2 * 2**20


def serialized(approximator: Approximator) -> bytes:
    return safetensors.torch.save(approximator.weights())


def _networks(agent: Agent) -> tuple[bytes, bytes | None]:
    return serialized(agent.online), None if agent.target is agent.online else serialized(agent.target)


def _serialized_optimizer(agent: Agent) -> bytes:
    copies = {
        name: view.to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, view in optimizer_state(agent).items()
    }
    return safetensors.torch.save(copies)


def _transition_bytes(learner: Learner) -> int:
    return 2 * learner.config.observation.frame_stack * int(learner.memory.frames.rows[0].nbytes)


def fits(learner: Learner, transitions: int) -> bool:
    size = 3 * learner.agent.online.parameters.nbytes + transitions * _transition_bytes(learner)
    return size <= _LARGEST_SPECIMEN


def check_size(learner: Learner, transitions: int) -> None:
    if not fits(learner, transitions):
        raise InapplicableError(
            f"This would copy more than {in_bytes(_LARGEST_SPECIMEN)} of weights and frames."
        )


def _copy(memory: Memory, slots: NDArray[np.int64], priorities: NDArray[Any] | None) -> Drawn:
    memory.mirror()
    batch = memory.gather(torch.from_numpy(slots).to(memory.device))
    states, actions, rewards, discounts, next_states = (part.cpu().numpy().copy() for part in batch)
    ages = (memory.transitions.count - 1 - slots) % memory.transitions.size
    return Drawn(states, actions[:, 0], rewards[:, 0], discounts[:, 0], next_states, ages, priorities)


def collect_update(learner: Learner, make_update: Callable[[], Report]) -> tuple[Report, UpdateSpecimen]:
    """Make the update that the sampler is prepared for, with copies taken on either side of it."""
    agent, sampler = learner.agent, learner.sampler
    slots, shares = sampler.draw()
    priorities = sampler.tree.leaves[slots].cpu().numpy() if isinstance(sampler, Prioritized) else None
    drawn, networks = _copy(learner.memory, slots.cpu().numpy(), priorities), _networks(agent)
    weights = (shares[:, 0] * len(shares)).cpu().numpy()
    optimizer = _serialized_optimizer(agent)
    report = make_update()
    return report, UpdateSpecimen(
        learner.step,
        drawn,
        *networks,
        number=learner.updates,
        learning_rate=float(agent.optimizer.rate),
        weights=weights,
        errors=report.errors[:, 0].float().cpu().numpy().copy(),
        after=serialized(agent.online),
        optimizer=optimizer,
    )


def histogram(values: NDArray[Any], *, logarithmic: bool = False) -> Histogram:
    """Of the finite values. On a logarithmic scale, any far below the largest fall in the first bar."""
    values = values[np.isfinite(values)].astype(np.float64)
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    if high - low <= 1e-9 * abs(high):
        return Histogram(edges=[low - 0.5, high + 0.5], counts=[len(values)])
    if logarithmic:
        low = max(low, high * 1e-6)
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, _BARS + 1)
    counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)
    return Histogram(edges=edges.tolist(), counts=counts.tolist(), logarithmic=logarithmic)


class Survey:
    """Counts what a replay holds, and chooses the transitions whose frames are worth fetching."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._live = learner, learner.memory.live()
        if not self._live:
            raise InapplicableError("The replay is still empty.")
        self._priorities = self._read_priorities()
        self._spread = self._places = self._spread_out()
        if self._priorities is not None and len(self._live) > len(self._spread):
            highest = np.argpartition(-self._priorities, _BY_PRIORITY)[:_BY_PRIORITY]
            self._places = np.concatenate([self._spread, np.setdiff1d(highest, self._spread)])
        check_size(learner, len(self._places))
        self.slots = (self._live.start + self._places) % learner.memory.transitions.size

    def _read_priorities(self) -> NDArray[np.float64] | None:
        """Oldest first. Those that the sampler has not met yet will get the largest seen."""
        if not (state := self._learner.sampler.state()):
            return None
        known = state["priorities"][self._live.start - int(state["first"]) :].cpu().numpy()
        return np.pad(known, (0, len(self._live) - len(known)), constant_values=float(state["largest"]))

    def _spread_out(self) -> NDArray[np.int64]:
        """Even stretches, not even steps: a stored replay is read by the chunk, and may have thousands."""
        size, each = len(self._live), _transition_bytes(self._learner)
        count = min(_MOST_EXAMINED, max(_STRETCHES, _EXAMINED_BYTES // each))
        if size <= count:
            return np.arange(size)
        length = min(size / _STRETCHES, _LONGEST_STRETCH_BYTES / self._learner.memory.frames.rows[0].nbytes)
        within = np.linspace(0, length, count // _STRETCHES, endpoint=False)
        starts = np.linspace(0, size - length, _STRETCHES)
        return np.unique((starts[:, None] + within).astype(np.int64))

    def _column(self, name: str) -> NDArray[Any]:
        ring, live = self._learner.memory.transitions, self._live
        return np.concatenate([ring.rows[name][part] for part in ring.slots(live.start, live.stop)])

    def _contents(self, actions: int) -> Contents:
        size, priorities, config = len(self._live), self._priorities, self._learner.config
        edges = np.linspace(0, size, min(size, _BARS) + 1).astype(int)
        chances = np.ones(size) if priorities is None else priorities[::-1]
        if config.replay.kind == "none":
            chances[config.batch_size :] = 0
        return Contents(
            size=size,
            capacity=self._learner.memory.transitions.capacity,
            terminal=int((self._column("discount") == 0).sum()),
            actions=np.bincount(self._column("action"), minlength=actions).tolist(),
            ages=Histogram(edges=edges.tolist(), counts=np.diff(edges).tolist()),
            draw_chances=(np.add.reduceat(chances, edges[:-1]) / chances.sum()).tolist(),
            rewards=histogram(self._column("reward")),
            priorities=None if priorities is None else histogram(priorities, logarithmic=True),
        )

    def collect(self, actions: int) -> ReplaySpecimen:
        learner = self._learner
        priorities = None if self._priorities is None else self._priorities[self._places]
        drawn = _copy(learner.memory, self.slots, priorities)
        networks = _networks(learner.agent)
        return ReplaySpecimen(learner.step, drawn, *networks, self._contents(actions), len(self._spread))
