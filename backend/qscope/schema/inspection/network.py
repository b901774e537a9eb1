"""A network's layers."""

from typing import Literal

from qscope.schema.inspection.parts import Number, Sheet, Source
from qscope.schema.shape import Shape

LayerKind = Literal["input", "dense", "conv", "pool", "table", "other"]


class LayerHeading(Shape):
    name: str
    """As in the per-layer metrics, such as layer_grad_norm.dense1."""
    kind: LayerKind
    description: str
    """Such as "16 filters of 4×4, stride 2"."""
    activation: str | None
    shape: list[int]
    """Of its output: [units], or [channels, height, width]."""


class Layer(LayerHeading):
    parameters: int
    weight_norm: Number
    weights: Sheet | None
    """A convolution's filters, a row for each and a column for each input channel; or a corner of W."""


class Network(Shape):
    source: Source
    parameters: int
    layers: list[Layer]
    """From the input to the Q-values."""
