"""One update, opened up."""

from qscope.schema.inspection.network import LayerHeading
from qscope.schema.inspection.parts import NetworkInput, Number, Sheet, Source, Transition
from qscope.schema.shape import Shape


class Sample(Transition):
    """A transition of the minibatch."""

    index: int
    weight: Number
    """The importance weight; 1 unless the replay is prioritised."""
    loss: Number
    """Of its TD error, before weighting."""
    q_values_after: list[Number]
    """Q(s, ·) after the optimiser's step."""


class Update(Shape):
    source: Source
    number: int
    """Updates that the run had made before this one. Ask with it to page through this same update."""
    learning_rate: float
    loss: Number
    """The mean of weight × loss over the batch."""
    beta: float | None
    """With prioritised replay, weight = (least_priority / priority) ^ beta."""
    least_priority: Number
    """In this batch."""
    grad_norm: Number
    clip_factor: Number
    """What clipping multiplied the gradient by; 1 when it did nothing."""
    td_errors: list[Number]
    """Of the whole batch."""
    samples: list[Sample]
    """From `offset` on."""
    notes: list[str]
    """Whatever sets these numbers apart from the trainer's own."""


class WeightChange(Shape):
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


class WeightStep(Shape):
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


class FlatPass(Shape):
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


class ImagePass(Shape):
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


class Backprop(Shape):
    """One transition's own loss, weight × loss(δ), sent back through the weights from before the step."""

    source: Source
    number: int
    learning_rate: float
    clip_factor: Number
    sample: Sample
    input: NetworkInput
    """What the first of the layers was given."""
    sensitivity: list[Number]
    """∂L/∂Q. Only the action that was taken has a target, so the others get 0."""
    classifier_sensitivity: list[Number]
    """For contrast, a softmax classifier's a − t: softmax(Q) less the one-hot of the action."""
    layers: list[LayerPass]
    """From the first hidden layer to the Q-values."""
