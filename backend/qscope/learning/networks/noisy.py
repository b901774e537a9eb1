"""Noisy networks (Fortunato et al. 2018): dense layers whose weights are W + σ ⊙ ε, with σ learned too."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from qscope.learning.rng import Purpose, Uniforms


class NoisyLinear(nn.Linear):
    """Factorised noise: ε is the outer product of a vector over the outputs and one over the inputs."""

    def __init__(self, inputs: int, outputs: int, bias: bool, sigma: float) -> None:
        super().__init__(inputs, outputs, bias, device="meta")
        self.first_sigma = sigma / inputs**0.5
        self.weight_sigma = nn.Parameter(torch.empty(outputs, inputs, device="meta"))
        self.bias_sigma = nn.Parameter(torch.empty(outputs, device="meta")) if bias else None
        self.noise: list[Tensor] = []  # the two vectors while a `Noise` is on, and otherwise none

    def reset_sigma(self) -> None:
        for sigma in (self.weight_sigma, self.bias_sigma):
            if sigma is not None:
                nn.init.constant_(sigma, self.first_sigma)

    def forward(self, x: Tensor) -> Tensor:
        n = super().forward(x)
        if not self.noise:
            return n
        over_inputs, over_outputs = self.noise
        return n + functional.linear(x * over_inputs, self.weight_sigma, self.bias_sigma) * over_outputs


class _Factors(Uniforms):
    """sign(x)·√|x|, for x from a standard normal."""

    def _draw(self, rng: np.random.Generator) -> NDArray[np.float32]:
        normals = rng.standard_normal(self._shape, np.float32)
        factors: NDArray[np.float32] = np.copysign(np.sqrt(np.abs(normals)), normals)
        return factors


class Noise:
    """Within `with noise:` a network's noisy layers use the latest draw. Anywhere else they have none.

    With one row, a whole batch shares its noise. With more, each state has its own.
    """

    def __init__(self, network: nn.Module, seed: int, purpose: Purpose, rows: int = 1) -> None:
        self._layers = [layer for layer in network.children() if isinstance(layer, NoisyLinear)]
        widths = [width for layer in self._layers for width in (layer.in_features, layer.out_features)]
        self._table = _Factors(seed, purpose, rows * sum(widths))
        # One tensor that never moves, so that a CUDA graph finds each new draw in it.
        self._values = torch.zeros(rows, sum(widths), device=self._layers[0].weight.device)
        vectors = torch.split(self._values, widths, 1)
        self._pairs = list(zip(vectors[::2], vectors[1::2], strict=True))

    @property
    def is_on(self) -> bool:
        return bool(self._layers[0].noise)

    def draw(self, count: int) -> None:
        row = torch.from_numpy(self._table.row(count))
        self._values.copy_(row.view_as(self._values), non_blocking=True)

    def switch_on(self) -> None:
        for layer, pair in zip(self._layers, self._pairs, strict=True):
            layer.noise[:] = pair

    __enter__ = switch_on

    def __exit__(self, *_error: object) -> None:
        for layer in self._layers:
            layer.noise.clear()


def learning_noises(seed: int, online: nn.Module, target: nn.Module) -> list[Noise]:
    """For an update: each network has noise of its own. There is none where they have no noisy layers."""
    networks = {target: Purpose.TARGET_NOISE} | {online: Purpose.ONLINE_NOISE}
    is_noisy = any(isinstance(layer, NoisyLinear) for layer in online.children())
    return [Noise(network, seed, purpose) for network, purpose in networks.items() if is_noisy]
