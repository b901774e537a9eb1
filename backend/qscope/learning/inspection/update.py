"""One update, from its minibatch to the change in each layer's weights."""

import safetensors.torch
import torch
from torch import Tensor, nn

from qscope.envs.game import Game
from qscope.learning import schedules, td
from qscope.learning.inspection.drawing import sheet
from qscope.learning.inspection.examining import Examination
from qscope.learning.inspection.inputs import describe_input
from qscope.learning.inspection.tracing import MOST_UNITS, Stage, trace
from qscope.learning.networks.layers import Input
from qscope.learning.networks.table import Table
from qscope.learning.optimizers import make_optimizer
from qscope.schema.config import RunConfig
from qscope.schema.inspection.parts import Source
from qscope.schema.inspection.specimens import UpdateSpecimen
from qscope.schema.inspection.update import (
    Backprop,
    FlatPass,
    ImagePass,
    LayerPass,
    Sample,
    Update,
    WeightChange,
    WeightStep,
)
from qscope.schema.methods import PrioritizedReplay

_CORNER = 6
_NOTICEABLE = 1e-4


def _gradients(loss: Tensor, tensors: list[Tensor]) -> dict[Tensor, Tensor]:
    """A user's module may have parts that are frozen, or that Q does not depend on. Those get zeros."""
    learning = [tensor for tensor in tensors if tensor.requires_grad]
    found = torch.autograd.grad(loss, learning, materialize_grads=True)
    frozen = {tensor: torch.zeros_like(tensor) for tensor in tensors if not tensor.requires_grad}
    return frozen | dict(zip(learning, found, strict=True))


def _listed(values: Tensor) -> list[float | None]:
    return list(values.flatten()[:MOST_UNITS].tolist())


class OpenedUpdate(Examination):
    """Gradients come from autograd, so they are a second opinion on the learner's written-out pass."""

    def __init__(self, config: RunConfig, game: Game, specimen: UpdateSpecimen, source: Source) -> None:
        super().__init__(config, game, specimen)
        self._specimen, self._source, self._loss = specimen, source, td.LOSSES[config.loss]
        self._weights = torch.tensor(specimen.weights)
        after = self.load(specimen.after)
        self._after = dict(zip(self.online.parameters(), after.parameters(), strict=True))
        with torch.no_grad():
            self._q_after = after(self.states)
        loss = self._weighted_losses(self.online(self.states), slice(None)).mean()
        self._batch_loss = float(loss.detach())
        self._batch_gradients = _gradients(loss, list(self.online.parameters()))
        self._names = {parameter: name for name, parameter in self.online.named_parameters()}
        self._norm = float(torch.stack([each.norm() for each in self._batch_gradients.values()]).norm())
        longest = config.max_grad_norm
        self._clip_factor = longest / self._norm if longest and self._norm > longest else 1
        self._optimizer_state = safetensors.torch.load(specimen.optimizer)

    def _weighted_losses(self, q: Tensor, rows: slice) -> Tensor:
        errors = q.gather(1, self.actions[rows]) - self.targets[rows]
        return self._weights[rows] * self._loss.value(errors)[:, 0]

    def _sample(self, index: int) -> Sample:
        return Sample(
            **dict(self.transition(index)),
            index=index,
            weight=float(self._weights[index]),
            loss=float(self._loss.value(self.td_errors[index])),
            q_values_after=self._q_after[index].tolist(),
        )

    def overview(self, offset: int, limit: int) -> Update:
        replay, priorities, beta = self.config.replay, self.drawn.priorities, None
        if isinstance(replay, PrioritizedReplay):
            beta = schedules.importance_exponent(replay, self._specimen.step)
        return Update(
            source=self._source,
            number=self._specimen.number,
            learning_rate=self._specimen.learning_rate,
            loss=self._batch_loss,
            beta=beta,
            least_priority=None if priorities is None else float(priorities.min()),
            grad_norm=self._norm,
            clip_factor=self._clip_factor,
            td_errors=self.td_errors.tolist(),
            samples=list(map(self._sample, range(len(self.states))[offset : offset + limit])),
            notes=self._notes(),
        )

    def _notes(self) -> list[str]:
        notes = []
        if self._source.checkpoint_id is not None:
            notes.append(
                "This is the update that would come next from this checkpoint, made on a copy of it."
            )
        gap = float((self.td_errors + torch.tensor(self._specimen.errors)).abs().max())
        if gap > _NOTICEABLE * max(1, float(self.q.abs().max())):
            cause = "has its network in training mode"
            if self.config.network.kind != "custom":
                cause = f"computes in {self.config.precision} on {self.config.device}"
            notes.append(
                f"These numbers are worked out again in float32. The learner {cause}, and its own TD errors "
                f"differ by up to {gap:.2g}."
            )
        return notes

    def backprop(self, index: int) -> Backprop:
        rows = slice(index, index + 1)
        q, stages = trace(self.online, self.states[rows])
        stages = [stage for stage in stages if not isinstance(stage.module, Input)]
        flowing = [tensor for stage in stages for tensor in (stage.n, stage.a)]
        own = _gradients(self._weighted_losses(q, rows).sum(), [q, *flowing, *self.online.parameters()])
        with torch.no_grad():
            taken = nn.functional.one_hot(self.actions[index, 0], q.shape[1])
            return Backprop(
                source=self._source,
                number=self._specimen.number,
                learning_rate=self._specimen.learning_rate,
                clip_factor=self._clip_factor,
                sample=self._sample(index),
                input=describe_input(self.online, self.states[index], self.layout),
                sensitivity=own[q][0].tolist(),
                classifier_sensitivity=(q[0].softmax(0) - taken).tolist(),
                layers=[self._layer_pass(stage, own) for stage in stages],
            )

    def _layer_pass(self, stage: Stage, own: dict[Tensor, Tensor]) -> LayerPass:
        s, da, flat, image = own[stage.n], own[stage.a], None, None
        if stage.is_image:
            weight, bias = stage.weight, getattr(stage.module, "bias", None)
            image = ImagePass(
                a=sheet(stage.a[0]),
                da=sheet(da[0]),
                dz=sheet(s[0]),
                dw=None if weight is None else sheet(own[weight]),
                db=sheet(own[bias]) if isinstance(bias, nn.Parameter) else None,
            )
        else:
            change = self._weight_change(stage, s[0])
            flat = FlatPass(
                n=_listed(stage.n), a=_listed(stage.a), da=_listed(da), s=_listed(s), change=change
            )
        step = None if stage.weight is None else self._weight_step(stage, stage.weight, own[stage.weight])
        return LayerPass(
            **dict(stage.heading()), sensitivity_norm=float(s.norm()), step=step, flat=flat, image=image
        )

    def _weight_step(self, stage: Stage, weight: nn.Parameter, pull: Tensor) -> WeightStep:
        """The run's optimiser takes the step again for one weight, from 0 so that none of it is rounded."""
        index = tuple(map(int, torch.unravel_index(pull.abs().argmax(), pull.shape)))
        change = torch.zeros(1)
        optimizer = make_optimizer(self.config.optimizer, change)
        optimizer.set_rate(self._specimen.learning_rate)
        saved = self._optimizer_state
        for kind, value in optimizer.state.items():
            value.copy_(saved[f"{kind}/{self._names[weight]}"][index] if value.ndim else saved[kind])
        state_before: dict[str, float | None] = {
            kind: float(value) for kind, value in optimizer.state.items()
        }
        batch_gradient = float(self._batch_gradients[weight][index])
        gradient = batch_gradient * self._clip_factor
        optimizer.step(torch.tensor([gradient]))
        return WeightStep(
            index=list(index[::-1] if isinstance(stage.module, Table) else index),
            before=float(weight[index]),
            batch_gradient=batch_gradient,
            gradient=gradient,
            state_before=state_before,
            state_after={kind: float(value) for kind, value in optimizer.state.items()},
            change=float(change),
            after=float(self._after[weight][index]),
        )

    def _weight_change(self, stage: Stage, s: Tensor) -> WeightChange | None:
        weight = stage.weight
        if weight is None or not isinstance(stage.module, nn.Linear | Table) or s.ndim != 1:
            return None
        matrices = [weight, self._batch_gradients[weight], self._after[weight]]
        if isinstance(stage.module, Table):  # W is stored transposed, and its input is a one-hot
            columns, a = stage.module.rows_of(stage.x), torch.ones(1)
            matrices = [matrix.T for matrix in matrices]
        else:
            columns = _largest(stage.x[0])
            a = stage.x[0, columns]
        rows = _largest(s)
        before, batch_gradient, after = (matrix[rows[:, None], columns] for matrix in matrices)
        gradient = torch.outer(s[rows], a)
        return WeightChange(
            rows=rows.tolist(),
            columns=columns.tolist(),
            s=s[rows].tolist(),
            a=a.tolist(),
            before=before.tolist(),
            gradient=gradient.tolist(),
            plain_step=(before - self._specimen.learning_rate * gradient).tolist(),
            batch_gradient=batch_gradient.tolist(),
            after=after.tolist(),
        )


def _largest(values: Tensor) -> Tensor:
    return values.abs().argsort(descending=True, stable=True)[:_CORNER].sort().values
