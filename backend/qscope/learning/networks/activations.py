"""The non-linearities that a network can have, by the name of their setting."""

from torch import nn

LEAK = 0.1


class LeakyReLU(nn.LeakyReLU):
    def __init__(self) -> None:
        super().__init__(LEAK)


ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "leaky_relu": LeakyReLU,
    "leaky_relu_0.01": nn.LeakyReLU,
    "elu": nn.ELU,
    "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid,
    "gelu": nn.GELU,
    "silu": nn.SiLU,
}
