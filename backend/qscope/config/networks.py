"""The `network` section: what approximates Q."""

from typing import Annotated, Literal

from pydantic import Field

from qscope.config.limits import MAX_LAYER_WIDTH, MAX_LAYERS
from qscope.config.methods import CustomPart
from qscope.config.section import Section

Width = Annotated[int, Field(ge=1, le=MAX_LAYER_WIDTH)]
Bound = Annotated[float, Field(ge=-1e30, le=1e30)]
ActivationName = Literal["relu", "leaky_relu", "leaky_relu_0.01", "elu", "tanh", "sigmoid", "gelu", "silu"]


class TabularNetwork(Section):
    """A table with one row of Q-values for each state. Continuous features are cut into bins."""

    kind: Literal["tabular"] = "tabular"
    bins: int = Field(8, ge=2, le=10_000)
    """Bins for each continuous feature. The table has bins^features rows."""
    ranges: list[tuple[Bound, Bound]] | None = Field(None, max_length=64)
    """[low, high] of each continuous feature; values outside fall in the end bins. Null takes the
    environment's bounds, and ±3 where it has none."""


class LinearNetwork(Section):
    """Q is a weighted sum of the features, with no hidden layer."""

    kind: Literal["linear"] = "linear"
    dueling: bool = False
    """Learn a state value and each action's advantage, and add them (Wang et al. 2016)."""
    shared_bias: bool = False
    """One output bias for all actions, as in the tuned Double DQN."""
    init: Literal["uniform", "xavier", "he", "orthogonal", "small", "zeros"] = "uniform"
    """First weights: uniform is ±1/√inputs, xavier suits tanh and sigmoid, he suits ReLU, small is
    normal with deviation 0.01, and zeros shows why symmetry must be broken."""


class MlpNetwork(LinearNetwork):
    """A multilayer perceptron: dense hidden layers, then a linear output layer."""

    kind: Literal["mlp"] = "mlp"  # type: ignore[assignment]
    hidden: list[Width] = Field([64, 64], max_length=MAX_LAYERS)
    """Units in each dense hidden layer."""
    activation: ActivationName = "relu"
    """The non-linearity after each hidden layer. leaky_relu has a slope of 0.1."""
    layer_norm: bool = False
    """Before each activation, shift and scale the layer's net inputs to mean 0 and variance 1."""


class ConvLayer(Section):
    """One convolution, its activation, and optional pooling."""

    channels: int = Field(ge=1, le=2048)
    """Filters in this layer."""
    kernel: int = Field(ge=1, le=64)
    """Side of each filter, in pixels."""
    stride: int = Field(1, ge=1, le=64)
    """Pixels that the filter moves at a time."""
    padding: int = Field(0, ge=0, le=32)
    """Zeros added around the input."""
    pool: Literal["none", "max", "average"] = "none"
    """Pooling after the activation."""
    pool_size: int = Field(2, ge=2, le=16)
    """Side and stride of the pooling window."""


NATURE_SMALLEST_FRAME = 36
NATURE_CONV = [
    ConvLayer(channels=32, kernel=8, stride=4),
    ConvLayer(channels=64, kernel=4, stride=2),
    ConvLayer(channels=64, kernel=3, stride=1),
]


class CnnNetwork(MlpNetwork):
    """Convolutions over stacked frames, flattened into a multilayer perceptron."""

    kind: Literal["cnn"] = "cnn"  # type: ignore[assignment]
    conv: list[ConvLayer] = Field(NATURE_CONV, min_length=1, max_length=MAX_LAYERS)
    """The convolutional layers, from the input on."""


class CustomNetwork(CustomPart):
    """A torch.nn.Module of your own, registered by a file given to --import."""


NetworkConfig = Annotated[
    TabularNetwork | LinearNetwork | MlpNetwork | CnnNetwork | CustomNetwork, Field(discriminator="kind")
]
