"""One update worked out again by autograd, which makes it a second opinion on the trainer's fast path."""

from typing import NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn

from qscope.config.run import RunConfig
from qscope.envs.base import Env
from qscope.inspection.batch_analysis import BatchAnalysis
from qscope.inspection.distributions import listed
from qscope.inspection.inputs import describe_input
from qscope.inspection.tracing import Stage, trace
from qscope.learning.heads.categorical import Categorical
from qscope.learning.heads.distribution import Returns, split_head
from qscope.learning.networks.layers import Input
from qscope.learning.optimizers import make_optimizer
from qscope.protocol.rest.inspection import DistributionStep, NetworkInput, Sample, Source
from qscope.protocol.rest.resources import ReturnDistribution
from qscope.protocol.workers.snapshots import UpdateSnapshot


class BackwardPass(NamedTuple):
    """Of one transition."""

    input: NetworkInput
    stages: list[Stage]
    outputs: Tensor  # the Q-values, or what a distributional head reads
    gradients: dict[Tensor, Tensor]  # of those, of each stage's n and a, and of each parameter


class OptimizerStep(NamedTuple):
    """Of one weight."""

    state_before: dict[str, float | None]
    state_after: dict[str, float | None]
    change: float


def _gradients(loss: Tensor, tensors: list[Tensor]) -> dict[Tensor, Tensor]:
    """A user's module may have parts that are frozen, or that Q does not depend on. Those get zeros."""
    learning = [tensor for tensor in tensors if tensor.requires_grad]
    found = torch.autograd.grad(loss, learning, retain_graph=True, materialize_grads=True)
    frozen = {tensor: torch.zeros_like(tensor) for tensor in tensors if not tensor.requires_grad}
    return frozen | dict(zip(learning, found, strict=True))


class UpdateAnalysis(BatchAnalysis):
    snapshot: UpdateSnapshot

    def __init__(self, config: RunConfig, env: Env, snapshot: UpdateSnapshot, source: Source) -> None:
        super().__init__(config, env, snapshot, source)
        online, states, after = self.online, self.batch.states, self.load(snapshot.after)
        self.weights_after = dict(zip(online.parameters(), after.parameters(), strict=True))
        self.switch_noise_on(after, after)
        self._body, self._head = split_head(online)
        with torch.no_grad():
            self._q_after, self._outputs_after = after(states), split_head(after)[0](states)

        with torch.random.fork_rng(devices=[]):
            torch.set_rng_state(self.random_state)
            self._outputs = outputs = self._body(states)
            if self._head and self.backup:
                self._taken = self._head.of_actions(outputs, self.batch.actions)
                self._target = self._head.target(self.backup.returns)
                self._losses = self._head.losses(self._taken, self._target)
                self._slopes = _gradients(self._losses.sum(), [self._taken])[self._taken]
            else:
                self._losses = self.loss(
                    self.batch, lambda x: outputs if x is states else online(x), self.targets
                )
        self._weighted_losses = torch.tensor(snapshot.weights) * self._losses
        self.batch_loss = float(self._weighted_losses.detach().mean())
        self.batch_gradients = _gradients(self._weighted_losses.mean(), list(online.parameters()))
        self.grad_norm = float(torch.stack([each.norm() for each in self.batch_gradients.values()]).norm())
        longest = config.max_grad_norm
        self.clip_factor = longest / self.grad_norm if longest and self.grad_norm > longest else 1
        self._optimizer_state = safetensors.torch.load(snapshot.optimizer)

    def sample(self, index: int) -> Sample:
        return Sample(
            **dict(self.transition(index)),
            index=index,
            weight=float(self.snapshot.weights[index]),
            loss=float(self._losses.detach()[index]),
            q_values_after=self._q_after[index].tolist(),
            distribution=self._distribution_step(index),
        )

    def _distribution_step(self, index: int) -> DistributionStep | None:
        if not ((head := self._head) and (backup := self.backup)):
            return None

        def row_of(returns: Returns) -> ReturnDistribution:
            return listed(Returns(*(part[index, None] for part in returns)))[0]

        predicted = head.returns(self._taken.detach())
        projected = Returns(predicted.values, self._target)
        return DistributionStep(
            next=row_of(backup.next_returns),
            shift=float(backup.shifts[index]),
            moved=row_of(backup.returns),
            projected=row_of(projected) if isinstance(head, Categorical) else None,
            predicted=row_of(predicted),
            predicted_after=row_of(head.returns(head.of_actions(self._outputs_after, self.batch.actions))),
            gradient=self._slopes[index].tolist(),
            surprise=float(head.surprises(self._losses.detach(), self._target)[index]),
        )

    def backward_pass(self, index: int) -> BackwardPass:
        """The slope of one transition's weighted loss by the network's outputs, sent back through it."""
        slope = _gradients(self._weighted_losses[index], [self._outputs])[self._outputs][index]
        state = self.batch.states[index]
        outputs, stages = trace(self._body, state[None])
        stages = [stage for stage in stages if not isinstance(stage.module, Input)]
        flowing = [tensor for stage in stages for tensor in (stage.n, stage.a)]
        gradients = _gradients((outputs * slope).sum(), [outputs, *flowing, *self.online.parameters()])
        return BackwardPass(describe_input(self.online, state, self.layout), stages, outputs, gradients)

    def optimizer_step(self, weight: nn.Parameter, index: tuple[int, ...], gradient: float) -> OptimizerStep:
        """The run's optimiser takes the step again for one weight, from 0 so that none of it is rounded."""
        name = next(name for name, each in self.online.named_parameters() if each is weight)
        change, saved = torch.zeros(1), self._optimizer_state
        optimizer = make_optimizer(self.config.optimizer, change)
        optimizer.set_rate(self.snapshot.learning_rate)
        for kind, value in optimizer.state.items():
            value.copy_(saved[f"{kind}/{name}"][index] if value.ndim else saved[kind])

        def state() -> dict[str, float | None]:
            return {kind: float(value) for kind, value in optimizer.state.items()}

        before = state()
        optimizer.step(torch.tensor([gradient]))
        return OptimizerStep(before, state(), float(change))
