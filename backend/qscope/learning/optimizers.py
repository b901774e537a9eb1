"""Optimisers over one flat vector of parameters. The rate is a tensor, so that a CUDA graph can vary it."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from qscope.config import methods


class Optimizer(ABC):
    def __init__(self, parameters: Tensor) -> None:
        self.parameters = parameters
        self.rate = parameters.new_zeros(())
        self._rate_as_set = 0.0
        self.state: dict[str, Tensor] = {}

    def set_rate(self, rate: float) -> None:
        if rate != self._rate_as_set:
            self.rate.fill_(rate)
            self._rate_as_set = rate

    @abstractmethod
    def step(self, gradient: Tensor) -> None: ...


class Sgd(Optimizer):
    def step(self, gradient: Tensor) -> None:
        self.parameters.addcmul_(gradient, self.rate, value=-1)


class RmsProp(Optimizer):
    """The DQN papers' form. torch.optim.RMSprop adds its epsilon outside the root, which is another rule."""

    def __init__(self, parameters: Tensor, config: methods.RmsProp) -> None:
        super().__init__(parameters)
        self._config = config
        self.state = {"mean": torch.zeros_like(parameters), "mean_square": torch.zeros_like(parameters)}
        self._scratch = torch.empty_like(parameters)

    def step(self, gradient: Tensor) -> None:
        mean, mean_square, config = self.state["mean"], self.state["mean_square"], self._config
        mean_square.lerp_(torch.mul(gradient, gradient, out=self._scratch), 1 - config.decay)
        if config.centered:
            mean.lerp_(gradient, 1 - config.decay)
            # Rounding can leave the variance of a steady gradient just below zero.
            variance = torch.addcmul(mean_square, mean, mean, value=-1, out=self._scratch).clamp_min_(0)
        else:
            variance = self._scratch.copy_(mean_square)
        direction = variance.add_(config.root_eps).rsqrt_().mul_(gradient)
        self.parameters.addcmul_(direction, self.rate, value=-1)


class Adam(Optimizer):
    """The kernel behind torch.optim.Adam(fused=True), whose Python costs more than a small update does."""

    def __init__(self, parameters: Tensor, config: methods.Adam) -> None:
        super().__init__(parameters)
        self._config = config
        self._one = parameters.new_ones(())
        self.state = {
            "mean": torch.zeros_like(parameters),
            "mean_square": torch.zeros_like(parameters),
            "count": parameters.new_zeros(()),
        }

    def step(self, gradient: Tensor) -> None:
        state, config = self.state, self._config
        torch._fused_adam_(
            [self.parameters],
            [gradient],
            [state["mean"]],
            [state["mean_square"]],
            [],
            [state["count"].add_(self._one)],
            lr=self.rate,
            beta1=config.beta1,
            beta2=config.beta2,
            weight_decay=0.0,
            eps=config.eps,
            amsgrad=False,
            maximize=False,
        )


def make_optimizer(config: methods.OptimizerConfig, parameters: Tensor) -> Optimizer:
    match config:
        case methods.Adam():
            return Adam(parameters, config)
        case methods.RmsProp():
            return RmsProp(parameters, config)
        case methods.Sgd():
            return Sgd(parameters)


def clip_by_norm(gradient: Tensor, limit: Tensor | None) -> Tensor:
    """Shorten the gradient in place if it is longer than `limit`, and return the length that it had."""
    norm: Tensor = torch.linalg.vector_norm(gradient)
    # On the CPU it is cheaper to look than to multiply; a GPU must never be waited for.
    if limit is not None and not (gradient.is_cpu and norm.item() <= limit.item()):
        gradient.mul_(limit / torch.maximum(norm, limit))
    return norm
