"""A snapshot's transitions, put through its networks and the run's own rule again."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from qscope.config.run import RunConfig
from qscope.envs.base import Env
from qscope.envs.layout import Layout
from qscope.inspection.drawing import view_state
from qscope.learning import td
from qscope.learning.agent import make_loss, make_rule
from qscope.learning.heads.distribution import Backup, back_up, split_head
from qscope.learning.networks.building import build_network
from qscope.learning.networks.noisy import learning_noises
from qscope.learning.replay.buffer import Batch
from qscope.learning.saving.snapshot import read_state, restore_user_parts
from qscope.protocol.rest.inspection import Source, Transition
from qscope.protocol.workers.snapshots import BatchSnapshot, UpdateSnapshot


class BatchAnalysis:
    """On the CPU and in float32. The environment is only for drawing states."""

    def __init__(self, config: RunConfig, env: Env, snapshot: BatchSnapshot, source: Source) -> None:
        self.config, self.snapshot, self.source = config, snapshot, source
        self.layout = Layout(env)
        self.batch = batch = Batch._make(
            None if part is None else torch.tensor(part)
            for part in snapshot.transitions[: len(Batch._fields)]
        )
        self.online = self.load(snapshot.online)
        target = self.load(snapshot.target) if snapshot.target else self.online
        self.rule, self.loss = make_rule(config), make_loss(config)
        self.switch_noise_on(self.online, target)
        self.backup: Backup | None = None
        target_body, target_head = split_head(target)
        with self._as_in_training(), torch.no_grad():
            if target_head:
                self.backup = back_up(self.rule, batch, self.online, target_body, target_head)
            self.targets = self.backup.y if self.backup else td.targets(self.rule, batch, self.online, target)
            self.random_state = torch.get_rng_state()  # as the loss found it
            self.q: Tensor = self.online(batch.states)
            self._next_q = target(batch.next_states)
            self._next_q_online = (
                self.online(batch.next_states) if self.rule is td.double_q_learning else None
            )
        self.td_errors = self.targets - td.q_of(self.q, batch.actions)

    def switch_noise_on(self, online: nn.Sequential, target: nn.Sequential) -> None:
        """An update is looked at with the noise that it had, and the replay with none."""
        if isinstance(self.snapshot, UpdateSnapshot):
            for noise in learning_noises(self.config.seed, online, target):
                noise.draw(self.snapshot.number)
                noise.switch_on()

    @contextmanager
    def _as_in_training(self) -> Iterator[None]:
        """Users' parts get the state, and the random numbers, that they had in the trainer."""
        groups = read_state(self.snapshot.user_parts)
        with torch.random.fork_rng(devices=[]):
            restore_user_parts([self.rule, self.loss], groups)
            torch.set_rng_state(groups["torch"]["random"])
            yield

    def load(self, weights: bytes) -> nn.Sequential:
        network = build_network(self.config, self.layout.spec, len(self.layout.env.actions), blank=True)
        network.load_state_dict(safetensors.torch.load(weights))
        return network

    def transition(self, index: int) -> Transition:
        rows, next_q = self.snapshot.transitions, self._next_q[index]
        next_q_online = None if self._next_q_online is None else self._next_q_online[index]
        chooser = self._next_q if self._next_q_online is None else self._next_q_online
        best = int(td.legal_only(chooser, self.batch.next_masks)[index].argmax())
        illegal, next_illegal = (
            [] if masks is None else np.flatnonzero(~masks[index]).tolist()
            for masks in (rows.masks, rows.next_masks)
        )
        takes_a_max = self.config.rule.kind == "q_learning"
        return Transition(
            age=int(rows.ages[index]),
            state=view_state(rows.states[index], self.layout, pose=True),
            action=int(rows.actions[index]),
            reward=float(rows.rewards[index]),
            next_state=view_state(rows.next_states[index], self.layout, pose=True),
            discount=float(rows.discounts[index]),
            q_values=self.q[index].tolist(),
            illegal=illegal,
            next_illegal=next_illegal,
            next_q_target=next_q.tolist(),
            next_q_online=None if next_q_online is None else next_q_online.tolist(),
            next_action=best if takes_a_max or self.backup else None,
            next_value=float(next_q[best]) if takes_a_max else None,
            target=float(self.targets[index]),
            td_error=float(self.td_errors[index]),
            priority=None if rows.priorities is None else float(rows.priorities[index]),
        )
