"""The few layers of a Q-network that torch does not have."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from qscope.config.environment import PixelObservation, StateObservation
from qscope.envs.base import Observation, ObservationSpec

_NEWEST_FRAME_WEIGHT = 0.3
_LONG_WARM_UP = 500  # frames


class Input(nn.Module):
    """From stacked frames as they are stored to floats: [batch, features], or [batch, channels, y, x]."""

    shift: Tensor
    scale: Tensor
    fitted: Tensor
    own_weight: Tensor
    next_weight: Tensor

    def __init__(self, spec: ObservationSpec, observation: StateObservation, *, as_image: bool) -> None:
        super().__init__()
        stack, normalize = observation.frame_stack, observation.normalize
        self._spec, self._stack, self._as_image, self._normalize = spec, stack, as_image, normalize
        self.is_identity = spec.scale == 1 and not normalize
        columns = stack * math.prod(spec.shape)
        self.shape = (columns // (spec.shape[0] * spec.shape[1]), *spec.shape[:2]) if as_image else (columns,)
        # Both are kept in the order of memory, where an image has its channels last.
        self.register_buffer("shift", torch.zeros(columns))
        self.register_buffer("scale", torch.full((columns,), spec.scale))
        self.register_buffer("fitted", torch.tensor(not normalize))

        self.takes_differences = (
            isinstance(observation, PixelObservation) and observation.differences and stack > 1
        )
        if self.takes_differences:
            self._to_next_frame = math.prod(spec.shape[2:] if as_image else spec.shape)  # in columns
            is_newest = torch.zeros(1, stack, *spec.shape, dtype=torch.bool)
            is_newest[:, -1] = True
            is_newest = self._flatten(is_newest)[0]
            own, following = torch.where(is_newest, _NEWEST_FRAME_WEIGHT, -1.0), (~is_newest).float()
            self.register_buffer("own_weight", own, persistent=False)
            self.register_buffer("next_weight", following[: -self._to_next_frame], persistent=False)

    def forward(self, states: Tensor) -> Tensor:
        x = self._flatten(states).float()
        if self._normalize:
            x = torch.addcmul(self.shift, x, self.scale)
        elif not self.is_identity:
            x = x * self.scale
        if self.takes_differences:
            frames, x = x, x * self.own_weight
            x[:, : -self._to_next_frame].addcmul_(frames[:, self._to_next_frame :], self.next_weight)
        return x.view(-1, *self.shape[1:], self.shape[0]).permute(0, 3, 1, 2) if self._as_image else x

    def _flatten(self, states: Tensor) -> Tensor:
        if self._as_image:
            frames = states.unbind(1)
            states = torch.stack(frames, 3) if states.ndim == 4 else torch.cat(frames, 3)
        return states.flatten(1)

    def fit(self, frames: Observation) -> None:
        """Take away each element's mean. Features then get unit variance, and pixels one common scale.

        Most of a screen is still background. With it gone, the few pixels that move are all that is left.
        """
        mean, deviation = frames.mean(0, np.float64), frames.std(0, np.float32)
        if self._spec.is_picture:
            deviation = np.full_like(mean, 2 * np.sqrt(np.square(deviation).mean()))
        else:
            # What hardly moved in the warm-up may move a lot later, the more so the shorter the warm-up was.
            # A long one is trusted, so that features learn alike in any units.
            least = math.sqrt(0.1 / len(frames)) * (len(frames) < _LONG_WARM_UP)
            least = 0.1 if self._spec.dtype is np.uint8 else least
            floor = np.maximum(least / self._spec.scale, np.ptp(frames, axis=0) / 8)
            deviation = np.where(deviation > 0, np.maximum(deviation, floor), 0)
        scale = np.divide(1, deviation, out=np.full_like(mean, self._spec.scale), where=deviation > 1e-9)
        for buffer, values in ((self.scale, scale), (self.shift, -mean * scale)):
            buffer.copy_(self._flatten(torch.from_numpy(values).expand(1, self._stack, *values.shape))[0])
        self.fitted.fill_(True)


class JoinedInput(Input):
    """For a picture with features packed below it: gives the picture, and keeps the rest for `Join`."""

    def __init__(self, spec: ObservationSpec, observation: StateObservation) -> None:
        assert spec.vector
        super().__init__(replace(spec, shape=spec.picture_shape), observation, as_image=True)
        self.vector = Input(replace(spec.vector, dtype=np.float32), observation, as_image=False)
        self._height, self._features = spec.picture_shape[0], spec.vector.shape[0]

    def unpack(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """The pictures and the features of frames [..., row, x, channel]."""
        packed = frames[..., self._height :, :, :].flatten(-3)[..., : 4 * self._features // frames.itemsize]
        return frames[..., : self._height, :, :], packed.clone(memory_format=torch.contiguous_format).view(
            torch.float32
        )

    def forward(self, states: Tensor) -> Tensor:
        pictures, features = self.unpack(states)
        self.features = self.vector.forward(features)
        return super().forward(pictures)

    def fit(self, frames: Observation) -> None:
        pictures, features = self.unpack(torch.from_numpy(frames))
        super().fit(pictures.numpy())
        self.vector.fit(features.numpy())


class Join(nn.Module):
    """Puts the features that came with a picture after what the convolutions made of it."""

    def __init__(self, source: JoinedInput) -> None:
        super().__init__()
        self._source = (source,)  # in a tuple, so that it is not a submodule twice

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, self._source[0].features.to(x.dtype)], 1)


class Contiguous(nn.Module):
    """Users' modules expect torch's usual layout, as in `x.view(len(x), -1)`."""

    def forward(self, x: Tensor) -> Tensor:
        return x.contiguous()


class FlattenImage(nn.Module):
    """Flatten with channels last, which is how the image already lies in memory."""

    def forward(self, x: Tensor) -> Tensor:
        return x.permute(0, 2, 3, 1).flatten(1)


class LayerNorm(nn.Module):
    """Ba et al. (2016), over all of a layer's units, and with no gain or bias of its own."""

    eps = 1e-5

    def forward(self, x: Tensor) -> Tensor:
        x = x.movedim(1, -1)  # an image lies in memory with its channels last
        return functional.layer_norm(x, x.shape[1:], eps=self.eps).movedim(-1, 1)


def layer_name(path: str) -> str:
    """What a module is called in metrics and views. An activation goes by the name of its layer."""
    return path.removeprefix("custom.").removesuffix("_activation").replace(".", "_")


class Dueling(nn.Module):
    """Q = V + A − mean(A) (Wang et al. 2016), from inputs [V, A₁, ..., Aₙ]. That is one fixed matrix."""

    mixing: Tensor

    def __init__(self, actions: int) -> None:
        super().__init__()
        mixing = torch.cat([torch.ones(1, actions), torch.eye(actions) - 1 / actions])
        self.register_buffer("mixing", mixing, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.mixing


class DuelingAtoms(nn.Module):
    """The same for each of a distributional head's `size` atoms or quantiles, before any softmax."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def forward(self, x: Tensor) -> Tensor:
        x = x.reshape(len(x), -1, self.size)
        value, advantages = x[:, :1], x[:, 1:]
        offsets = value - advantages.sum(1)[:, None] / advantages.shape[1]
        return (advantages + offsets).reshape(len(x), -1)


class SharedBias(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.bias
