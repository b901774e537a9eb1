"""The networks that learn, and one gradient step on a batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from qscope.envs.world import Frame, FrameSpec
from qscope.learning import td
from qscope.learning.networks.approximator import Approximator, make_approximator
from qscope.learning.networks.building import build_network
from qscope.learning.networks.layers import Input
from qscope.learning.optimizers import clip_by_norm, make_optimizer
from qscope.learning.replay.memory import Batch
from qscope.schema.config import RunConfig
from qscope.schema.methods import HardTarget, NoTarget, SoftTarget


class Report(NamedTuple):
    """What an update saw. The tensors stay on the device, so that nothing waits for them."""

    q: Tensor  # Q(s, a) before the step
    errors: Tensor  # Q(s, a) − y, which is −δ
    shares: Tensor  # of the loss: the importance weight over the batch size
    grad_norm: Tensor


class Agent:
    def __init__(self, config: RunConfig, spec: FrameSpec, actions: int) -> None:
        def approximator() -> Approximator:
            network = build_network(config, spec, actions)
            return make_approximator(config.network, network, config.device, config.precision)

        self.online = approximator()
        self.target = self.online if isinstance(config.target, NoTarget) else approximator()
        self.optimizer = make_optimizer(config.optimizer, self.online.parameters)
        self.loss = td.LOSSES[config.loss]
        self._double = config.double
        self._sync_every = config.target.every if isinstance(config.target, HardTarget) else None
        self._tau = config.target.tau if isinstance(config.target, SoftTarget) else None
        limit = config.max_grad_norm
        self._max_norm = None if limit is None else torch.tensor(limit, device=self.online.device)

    def targets(self, batch: Batch) -> Tensor:
        next_q = self.target.predict(batch.next_states)
        if self._double and self.target is not self.online:
            next_values = td.double_value(next_q, self.online.predict(batch.next_states))
        else:
            next_values = td.greedy_value(next_q)
        return td.td_target(batch.rewards, batch.discounts, next_values)

    def learn(self, batch: Batch, shares: Tensor) -> Report:
        targets = self.targets(batch)
        q = self.online.forward(batch.states)
        q_taken = q.gather(1, batch.actions)
        errors = q_taken - targets
        gradient = self.online.backward(td.q_sensitivity(q, batch.actions, self.loss.slope(errors), shares))
        grad_norm = clip_by_norm(gradient, self._max_norm)
        self.optimizer.step(gradient)
        self.online.parameters_changed()
        if self._tau:
            self.target.follow(self.online, self._tau)
        return Report(q_taken, errors, shares, grad_norm)

    def sync_target(self, step: int) -> None:
        if self._sync_every and step % self._sync_every == 0:
            self.target.copy_from(self.online)

    def fit_input(self, frames: Frame) -> None:
        """Set the input's statistics from the warm-up, unless the weights came with their own."""
        for approximator in {self.online, self.target}:
            first = approximator.network[0]
            if isinstance(first, Input) and not first.fitted:
                first.fit(frames)
