"""Taking snapshots from a learner: only copying and counting, since a trainer waits meanwhile."""

from functools import partial
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray

from qscope.errors import InapplicableError, in_bytes
from qscope.inspection.drawing import BARS, histogram
from qscope.learning.agent import UpdateStats
from qscope.learning.learner import Learner
from qscope.learning.networks.approximator import Approximator, copy_to_cpu
from qscope.learning.replay.buffer import ReplayBuffer
from qscope.learning.replay.samplers import Prioritized
from qscope.learning.saving.snapshot import flatten_state, optimizer_state, state_of_user_parts
from qscope.protocol.rest.inspection import Contents, Histogram
from qscope.protocol.workers.snapshots import ReplaySnapshot, Transitions, UpdateSnapshot

_LARGEST_SNAPSHOT = 256 * 2**20
_MOST_EXAMINED = 8192
_EXAMINED_BYTES = 6 * 2**20
_BY_PRIORITY = 16
_SEGMENTS = 32
_LONGEST_SEGMENT_BYTES = 2 * 2**20


def serialized(approximator: Approximator) -> bytes:
    return safetensors.torch.save(approximator.weights())


def _state(learner: Learner) -> tuple[bytes, bytes | None, bytes]:
    agent = learner.agent
    target = None if agent.target is agent.online else serialized(agent.target)
    parts = flatten_state(state_of_user_parts([agent.rule, agent.loss]))
    return serialized(agent.online), target, safetensors.torch.save(parts)


def _transition_bytes(learner: Learner) -> int:
    return 2 * learner.config.observation.frame_stack * int(learner.replay_buffer.frames.rows[0].nbytes)


def fits(learner: Learner, transitions: int) -> bool:
    size = 3 * learner.agent.online.parameters.nbytes + transitions * _transition_bytes(learner)
    return size <= _LARGEST_SNAPSHOT


def check_size(learner: Learner, transitions: int) -> None:
    if not fits(learner, transitions):
        raise InapplicableError(
            f"This would copy more than {in_bytes(_LARGEST_SNAPSHOT)} of weights and frames."
        )


def _copy(
    replay_buffer: ReplayBuffer, slots: NDArray[np.int64], priorities: NDArray[Any] | None
) -> Transitions:
    replay_buffer.mirror()
    batch = replay_buffer.gather(torch.from_numpy(slots).to(replay_buffer.device))
    ages = (replay_buffer.transitions.count - 1 - slots) % replay_buffer.transitions.size
    return Transitions._make(
        [*(None if part is None else part.cpu().numpy().copy() for part in batch), ages, priorities]
    )


class UpdateRecorder:
    """An `UpdateHook` that takes copies on either side of each update."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self.latest: UpdateSnapshot | None = None

    def before_update(self) -> None:
        learner, sampler = self._learner, self._learner.sampler
        slots, loss_weights = sampler.draw()
        priorities = sampler.tree.leaves[slots].cpu().numpy() if isinstance(sampler, Prioritized) else None
        self._finish = partial(
            UpdateSnapshot,
            learner.step,
            _copy(learner.replay_buffer, slots.cpu().numpy(), priorities),
            *_state(learner),
            number=learner.updates,
            learning_rate=float(learner.agent.optimizer.rate),
            weights=(loss_weights * len(slots)).cpu().numpy(),
            optimizer=safetensors.torch.save(copy_to_cpu(optimizer_state(learner.agent))),
        )

    def after_update(self, stats: UpdateStats) -> None:
        errors = stats.errors.float().cpu().numpy().copy()
        self.latest = self._finish(errors=errors, after=serialized(self._learner.agent.online))


class ReplaySurvey:
    """Counts what a replay holds, and chooses the transitions whose frames are worth fetching."""

    def __init__(self, learner: Learner) -> None:
        self._learner, self._live = learner, learner.replay_buffer.live()
        if not self._live:
            raise InapplicableError("The replay is still empty.")
        self._priorities = self._read_priorities()
        self._spread = self._places = self._spread_out()
        if self._priorities is not None and len(self._live) > len(self._spread):
            highest = np.argpartition(-self._priorities, _BY_PRIORITY)[:_BY_PRIORITY]
            self._places = np.concatenate([self._spread, np.setdiff1d(highest, self._spread)])
        check_size(learner, len(self._places))
        self.slots = (self._live.start + self._places) % learner.replay_buffer.transitions.size

    def _read_priorities(self) -> NDArray[np.float64] | None:
        """Oldest first. Those that the sampler has not met yet will get the largest seen."""
        if not (state := self._learner.sampler.state_dict()):
            return None
        known = state["priorities"][self._live.start - int(state["first"]) :].cpu().numpy()
        return np.pad(known, (0, len(self._live) - len(known)), constant_values=float(state["largest"]))

    def _spread_out(self) -> NDArray[np.int64]:
        """From a few segments, since a stored buffer is read by the chunk and may have thousands."""
        size, each = len(self._live), _transition_bytes(self._learner)
        count = min(_MOST_EXAMINED, max(_SEGMENTS, _EXAMINED_BYTES // each))
        if size <= count:
            return np.arange(size)
        length = min(
            size / _SEGMENTS, _LONGEST_SEGMENT_BYTES / self._learner.replay_buffer.frames.rows[0].nbytes
        )
        within = np.linspace(0, length, count // _SEGMENTS, endpoint=False)
        starts = np.linspace(0, size - length, _SEGMENTS)
        return np.unique((starts[:, None] + within).astype(np.int64))

    def _column(self, name: str) -> NDArray[Any]:
        ring, live = self._learner.replay_buffer.transitions, self._live
        return np.concatenate([ring.rows[name][part] for part in ring.slots(live.start, live.stop)])

    def _contents(self, actions: int) -> Contents:
        size, priorities, config = len(self._live), self._priorities, self._learner.config
        edges = np.linspace(0, size, min(size, BARS) + 1).astype(int)
        chances = np.ones(size) if priorities is None else priorities[::-1]
        if config.replay.kind == "none":
            chances[config.batch_size :] = 0
        return Contents(
            size=size,
            capacity=self._learner.replay_buffer.transitions.capacity,
            terminal=int((self._column("discount") == 0).sum()),
            actions=np.bincount(self._column("action"), minlength=actions).tolist(),
            ages=Histogram(edges=edges.tolist(), counts=np.diff(edges).tolist()),
            draw_chances=(np.add.reduceat(chances, edges[:-1]) / chances.sum()).tolist(),
            rewards=histogram(self._column("reward")),
            priorities=None if priorities is None else histogram(priorities, logarithmic=True),
        )

    def collect(self, actions: int) -> ReplaySnapshot:
        learner = self._learner
        priorities = None if self._priorities is None else self._priorities[self._places]
        transitions = _copy(learner.replay_buffer, self.slots, priorities)
        return ReplaySnapshot(
            learner.step, transitions, *_state(learner), self._contents(actions), len(self._spread)
        )
