"""The networks that learn, and one gradient step on a batch."""

from contextlib import ExitStack
from copy import copy
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from qscope.config.methods import CustomRule, HardTarget, NoTarget, SoftTarget
from qscope.config.networks import CnnNetwork
from qscope.config.run import RunConfig
from qscope.envs.base import Observation, ObservationSpec
from qscope.learning import td
from qscope.learning.custom.parts import UserPart
from qscope.learning.fast.explicit import Explicit
from qscope.learning.fast.halves import Halves
from qscope.learning.heads.distribution import back_up
from qscope.learning.heads.return_range import FollowsReturns
from qscope.learning.networks.approximator import Approximator, Fit
from qscope.learning.networks.building import build_network
from qscope.learning.networks.layers import Input
from qscope.learning.networks.noisy import learning_noises
from qscope.learning.optimizers import clip_by_norm, make_optimizer
from qscope.learning.replay.buffer import Batch


class UpdateStats(NamedTuple):
    """What an update saw. The tensors stay on the device, so that nothing waits for them."""

    q: Tensor  # this and the next three are as in `Fit`
    errors: Tensor
    losses: Tensor | None
    surprises: Tensor | None
    loss_weights: Tensor  # the importance weight over the batch size
    grad_norm: Tensor


def make_rule(config: RunConfig) -> td.Rule:
    rule = config.rule
    if isinstance(rule, CustomRule):
        return UserPart("rule", rule)
    if rule.kind == "q_learning":
        # With no target network there is only one opinion, and Double DQN is plain Q-learning.
        return td.double_q_learning if config.double and config.target.kind != "none" else td.q_learning
    return partial(td.RULES[rule.kind], **rule.model_dump(exclude={"kind"}))


def make_loss(config: RunConfig) -> td.Loss:
    """For a scalar head."""
    if not isinstance(config.loss, str):
        return UserPart("loss", config.loss)
    of_errors = td.LOSSES[config.loss]
    return lambda batch, online, y: of_errors(td.q_of(online(batch.states), batch.actions) - y)


def make_approximator(
    network: nn.Sequential, device: str = "cpu", precision: str = "float32", loss: object = "mse"
) -> Approximator:
    """The fast path if it has every layer and the loss, and otherwise autograd."""
    if Explicit.supports(network, loss):
        return Explicit(network, torch.device(device), getattr(torch, precision), str(loss))
    return Approximator(network, torch.device(device), getattr(torch, precision))


class Agent:
    def __init__(self, config: RunConfig, spec: ObservationSpec, actions: int) -> None:
        def approximator() -> Approximator:
            return make_approximator(
                build_network(config, spec, actions), config.device, config.precision, config.loss
            )

        self.online = approximator()
        self.target = self.online if isinstance(config.target, NoTarget) else approximator()
        self.optimizer = make_optimizer(config.optimizer, self.online.parameters)
        self.rule, self.loss = make_rule(config), make_loss(config)
        self.noises = learning_noises(config.seed, self.online.network, self.target.network)
        self._sync_every = config.target.every if isinstance(config.target, HardTarget) else None
        self._tau = config.target.tau if isinstance(config.target, SoftTarget) else None
        limit = config.max_grad_norm
        self._max_norm = None if limit is None else torch.tensor(limit, device=self.online.device)
        self.halves = self._halves(config, spec)

    def _halves(self, config: RunConfig, spec: ObservationSpec) -> Halves | None:
        """A user's rule may look across the batch, and a joined input keeps one batch's features."""
        assert isinstance(config.threads, int)
        is_worth_it = config.threads > 1 and config.device == "cpu" and isinstance(config.network, CnnNetwork)
        can_split = config.batch_size > 1 and not isinstance(self.rule, UserPart) and not spec.vector
        if not (is_worth_it and can_split and isinstance(self.online, Explicit)):
            return None
        first, second = copy(self), copy(self)
        second.online = self.online.twin()
        if self.target is self.online:
            second.target = second.online
        return Halves(
            [(half.backpropagate, half.online.gradient) for half in (first, second)], config.threads
        )

    def targets(self, batch: Batch) -> Tensor:
        return td.targets(self.rule, batch, self.online.predict, self.target.predict)

    def backpropagate(self, batch: Batch, loss_weights: Tensor) -> Fit:
        online, target = self.online, self.target
        if not target.distribution:
            return online.backpropagate(self.loss, batch, self.targets(batch), loss_weights)
        backup = back_up(self.rule, batch, online.predict, target.outputs, target.distribution)
        return online.backpropagate_returns(batch, backup, loss_weights)

    def learn(self, batch: Batch, loss_weights: Tensor) -> UpdateStats:
        online = self.online
        with ExitStack() as stack:
            for noise in self.noises:
                stack.enter_context(noise)
            fit = (self.halves or self.backpropagate)(batch, loss_weights)
        grad_norm = clip_by_norm(online.gradient, self._max_norm)
        self.optimizer.step(online.gradient)
        online.parameters_changed()
        if self._tau:
            self.target.soft_update(online, self._tau)
        return UpdateStats(*fit, loss_weights, grad_norm)

    def sync_target(self, step: int) -> None:
        if self._sync_every and step % self._sync_every == 0:
            self.target.copy_from(self.online)

    def cover_returns(self, low: float, high: float, has_learned: bool) -> None:
        """A frozen target network keeps the range that it learned under, until its next copy."""
        for approximator in [self.online] if has_learned and self._sync_every else [self.online, self.target]:
            for layer in approximator.network:
                if isinstance(layer, FollowsReturns):
                    layer.cover(low, high)

    def fit_input(self, frames: Observation) -> None:
        """Set the input's statistics from the warm-up, unless the weights came with their own."""
        for approximator in {self.online, self.target}:
            first = approximator.network[0]
            if isinstance(first, Input) and not first.fitted:
                first.fit(frames)
