"""One transition's backward pass, down to the change in each layer's weights."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from qscope.config.run import RunConfig
from qscope.config.section import Count
from qscope.errors import NotFoundError
from qscope.inspection.drawing import MOST_UNITS, sheet
from qscope.inspection.view import UpdateView
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.inspection import (
    LayerHeading,
    NetworkInput,
    Number,
    Sample,
    Sheet,
    Source,
)

if TYPE_CHECKING:
    from torch import Tensor

    from qscope.inspection.tracing import Stage
    from qscope.inspection.update_analysis import UpdateAnalysis

_CORNER = 6


class WeightChange(ResponseModel):
    """W ← W − α·s·aᵀ, for up to 6 × 6 weights: those that this transition pulls hardest."""

    rows: list[int]
    """Units of this layer."""
    columns: list[int]
    """Units of the layer below."""
    s: list[Number]
    """At `rows`."""
    a: list[Number]
    """The layer's inputs, at `columns`."""
    before: list[list[Number]]
    gradient: list[list[Number]]
    """s·aᵀ, of this transition alone."""
    plain_step: list[list[Number]]
    """W − α·s·aᵀ: where plain gradient descent on this transition alone would lead."""
    batch_gradient: list[list[Number]]
    """The mean of s·aᵀ over the batch, before clipping."""
    after: list[list[Number]]
    """Where the run's optimiser really took them."""


class WeightStep(ResponseModel):
    """The optimiser's step for one weight of a layer: the one that this transition pulls hardest."""

    index: list[int]
    """[unit, input], or a filter's [filter, channel, y, x]."""
    before: Number
    batch_gradient: Number
    gradient: Number
    """After clipping, as the optimiser gets it."""
    state_before: dict[str, Number]
    """The optimiser's `mean` and `mean_square` for this weight, and Adam's `count`. SGD has none."""
    state_after: dict[str, Number]
    change: Number
    """What the optimiser makes of these numbers."""
    after: Number
    """The weight that the learner really got."""


class FlatPass(ResponseModel):
    """A flat layer's numbers; of a wider one, the first 256."""

    n: list[Number]
    """The net input, W·a + b."""
    a: list[Number]
    """The output, f(n)."""
    da: list[Number]
    """∂L/∂a, which is Wᵀ·s of the layer above."""
    s: list[Number]
    """The sensitivity, ∂L/∂n = f′(n) ⊙ ∂L/∂a."""
    change: WeightChange | None


class ImagePass(ResponseModel):
    """The same for a convolution or a pooling, as pictures."""

    a: Sheet
    da: Sheet
    dz: Sheet
    dw: Sheet | None
    db: Sheet | None


class LayerPass(LayerHeading):
    sensitivity_norm: Number
    step: WeightStep | None
    """Null for a layer with no weights."""
    flat: FlatPass | None
    image: ImagePass | None


class Backprop(ResponseModel):
    """One transition's own loss, weight × loss(δ), sent back through the weights from before the step."""

    source: Source
    number: int
    learning_rate: float
    clip_factor: Number
    sample: Sample
    input: NetworkInput
    """What the first of the layers was given."""
    sensitivity: list[Number]
    """∂L/∂Q. With a built-in loss, only the action that was taken has a target, so the others get 0.
    With a distributional head it is by each of that action's outputs."""
    classifier_sensitivity: list[Number]
    """For contrast, a softmax classifier's a − t: softmax(Q) less the one-hot of the action.
    Empty with a distributional head."""
    layers: list[LayerPass]
    """From the first hidden layer to the Q-values, or to what a distributional head reads."""


@dataclass(frozen=True)
class GetBackprop(UpdateView[Backprop]):
    """Backpropagation of one `sample` of an update."""

    path = "/update/backprop"
    shown = "WeightStep.state_before WeightStep.state_after"

    sample: Count = 0

    def check(self, config: RunConfig) -> None:
        if self.sample >= config.batch_size:
            raise NotFoundError(
                f"a batch has {config.batch_size} samples, so there is no sample {self.sample}"
            )

    def compute(self, update: UpdateAnalysis) -> Backprop:
        network_input, stages, outputs, gradients = update.backward_pass(self.sample)
        sample = update.sample(self.sample)
        sensitivity, contrast = gradients[outputs][0], np.empty(0)
        if sample.distribution:
            sensitivity = sensitivity.view(len(sample.q_values), -1)[sample.action]
        else:
            contrast = outputs[0].detach().softmax(0).numpy() - (np.arange(len(sensitivity)) == sample.action)
        return Backprop(
            source=update.source,
            number=update.snapshot.number,
            learning_rate=update.snapshot.learning_rate,
            clip_factor=update.clip_factor,
            sample=sample,
            input=network_input,
            sensitivity=sensitivity.tolist(),
            classifier_sensitivity=contrast.tolist(),
            layers=[_layer_pass(update, stage, gradients) for stage in stages],
        )


def _layer_pass(update: UpdateAnalysis, stage: Stage, gradients: dict[Tensor, Tensor]) -> LayerPass:
    s, da, flat, image = gradients[stage.n], gradients[stage.a], None, None
    if stage.is_image:
        image = ImagePass(
            a=sheet(stage.a[0]),
            da=sheet(da[0]),
            dz=sheet(s[0]),
            dw=None if stage.weight is None else sheet(gradients[stage.weight]),
            db=None if stage.bias is None else sheet(gradients[stage.bias]),
        )
    else:
        change = _weight_change(update, stage, s[0])
        flat = FlatPass(n=_listed(stage.n), a=_listed(stage.a), da=_listed(da), s=_listed(s), change=change)
    step = _weight_step(update, stage, gradients)
    return LayerPass(
        **dict(stage.heading()), sensitivity_norm=float(s.norm()), step=step, flat=flat, image=image
    )


def _weight_step(update: UpdateAnalysis, stage: Stage, gradients: dict[Tensor, Tensor]) -> WeightStep | None:
    if (weight := stage.weight) is None:
        return None
    index = tuple(map(int, np.unravel_index(int(gradients[weight].abs().argmax()), weight.shape)))
    batch_gradient = float(update.batch_gradients[weight][index])
    gradient = batch_gradient * update.clip_factor
    return WeightStep(
        index=list(index[::-1] if stage.heading().kind == "table" else index),
        before=float(weight.detach()[index]),
        batch_gradient=batch_gradient,
        gradient=gradient,
        after=float(update.weights_after[weight].detach()[index]),
        **update.optimizer_step(weight, index, gradient)._asdict(),
    )


def _weight_change(update: UpdateAnalysis, stage: Stage, s: Tensor) -> WeightChange | None:
    weight, kind = stage.weight, stage.heading().kind
    if weight is None or kind not in ("dense", "table") or s.ndim != 1:
        return None
    matrices = [weight, update.batch_gradients[weight], update.weights_after[weight]]
    if kind == "table":  # W is stored transposed, and its input is a one-hot
        columns, a = stage.module.rows_of(stage.x), s.new_ones(1)  # type: ignore[operator]
        matrices = [matrix.T for matrix in matrices]
    else:
        columns = _largest(stage.x[0])
        a = stage.x[0, columns]
    rows = _largest(s)
    before, batch_gradient, after = (matrix[rows[:, None], columns] for matrix in matrices)
    gradient = s[rows].outer(a)
    return WeightChange(
        rows=rows.tolist(),
        columns=columns.tolist(),
        s=s[rows].tolist(),
        a=a.tolist(),
        before=before.tolist(),
        gradient=gradient.tolist(),
        plain_step=(before - update.snapshot.learning_rate * gradient).tolist(),
        batch_gradient=batch_gradient.tolist(),
        after=after.tolist(),
    )


def _listed(values: Tensor) -> list[float | None]:
    return list(values.flatten()[:MOST_UNITS].tolist())


def _largest(values: Tensor) -> Tensor:
    return values.abs().argsort(descending=True, stable=True)[:_CORNER].sort().values
