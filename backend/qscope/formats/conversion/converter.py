"""A user's network as a qscope network, which is checked against the original's outputs every time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from qscope.config.environment import ImageObservation, PixelObservation
from qscope.config.merging import merge
from qscope.config.resolving import validate
from qscope.envs.adapter.flat import FlatObserver
from qscope.envs.adapter.images import ImageObserver, channels_last, image_shape
from qscope.envs.adapter.parts import parts_of
from qscope.envs.base import Observation, ObservationSpec
from qscope.envs.pictures import picture_spec
from qscope.errors import InputError
from qscope.formats.conversion.environment import UserEnv
from qscope.formats.conversion.loading import NotFiniteError, load_layers
from qscope.formats.conversion.q_function import QFunction, sample_observations
from qscope.formats.conversion.tracing import ConversionError, Layer, Tracer
from qscope.learning.networks.building import build_network
from qscope.learning.networks.layers import Input

_PROBES, _PICTURE_PROBES = 32, 6
_TOLERANCE, _GPU_TOLERANCE = 1e-4, 2e-2  # of the largest Q-value; GPUs convolve with fewer digits
_DIFFERS = "its network is not a chain of dense and convolutional layers that qscope can repeat"


@contextmanager
def _converting() -> Iterator[None]:
    try:
        yield
    except (ConversionError, NotFiniteError):
        raise
    except InputError as error:
        raise ConversionError(f"qscope has no such network ({error})") from error
    except (ValueError, RuntimeError, LookupError) as error:
        raise ConversionError(_DIFFERS) from error


class Converter:
    """Raises ConversionError. `settings` are those of a run with this environment and network."""

    def __init__(self, q_function: QFunction, env: UserEnv, quantiles: int | None = None) -> None:
        self._q_function, self._quantiles = q_function, quantiles
        self.settings = env.settings()
        is_picture = len(env.observation_space.shape or ()) > 1
        self._probes = sample_observations(env.observation_space, _PICTURE_PROBES if is_picture else _PROBES)
        with _converting():
            layers, _ = self._trace()
            observation, spec, self.state_of = _observing(env, is_image=bool(layers[0].conv))
            self._states = torch.from_numpy(np.array([self.state_of(each) for each in self._probes]))
            head = (
                {"kind": "quantile", "quantiles": quantiles, "kappa": 1} if quantiles else {"kind": "scalar"}
            )
            self.settings |= {"observation": observation, "network": _network_of(layers), "head": head}
            usual = Input(spec, validate(self.settings).observation, as_image=bool(layers[0].conv))
            self._unscaled = usual(self._states) / spec.scale
            if (wanted := layers[0].input.shape[1:]) != (given := self._unscaled.shape[1:]):
                raise ConversionError(
                    f"its first layer takes a shape of {list(wanted)}, and qscope's takes {list(given)}"
                )
            is_usual = torch.allclose(usual(self._states), layers[0].input, atol=1e-6)
            self.settings = merge(self.settings, {"observation": {"normalize": not is_usual}})
            self.config = validate(self.settings)
            self.network: nn.Sequential = build_network(self.config, spec, len(env.actions), blank=True)
        self.update()

    def _trace(self) -> tuple[list[Layer], Tensor]:
        q_values = self._q_function(self._probes, tracer := Tracer())
        return tracer.chain(), q_values

    def update(self) -> None:
        """Give `network` the module's present weights. Raises NotFiniteError too, once they have diverged."""
        with _converting(), torch.no_grad():
            layers, expected = self._trace()
            named = {f"layer {number}": (each.weight, each.bias) for number, each in enumerate(layers, 1)}
            load_layers(self.network, named, self._quantiles)
            if self.config.observation.normalize:
                _fit_input(self.network[0], self._unscaled, layers[0].input)
            error = (self.network(self._states) - expected).abs().max()
        if not expected.isfinite().all():
            raise NotFiniteError("its Q-values are not finite")
        if not error <= (_TOLERANCE if self._q_function.is_exact else _GPU_TOLERANCE) * expected.abs().max():
            raise ConversionError(_DIFFERS)

    def weights(self) -> bytes:
        """As safetensors, as of the last update."""
        return safetensors.torch.save(
            {name: each.contiguous() for name, each in self.network.state_dict().items()}
        )


def _observing(
    env: UserEnv, is_image: bool
) -> tuple[dict[str, Any], ObservationSpec, Callable[[Any], Observation]]:
    """The observation's settings, the frames that they give, and the state for a user's observation."""
    if env.is_atari and (shape := image_shape(env.observation_space)):
        if shape[0] != shape[1] or env.observation_space.dtype != np.uint8:
            raise ConversionError("its Atari frames are not square and of bytes, as qscope's are")
        pixels = PixelObservation(size=shape[0], frame_stack=shape[2])
        return (
            pixels.model_dump(),
            picture_spec(pixels),
            lambda seen: np.moveaxis(channels_last(np.array(seen)), 2, 0),
        )
    parts, image = parts_of(env.observation_space), ImageObservation()
    observer = ImageObserver(parts, image) if is_image else FlatObserver(parts)
    settings = image.model_dump() if is_image else {"kind": "state", "frame_stack": 1, "leave_out": []}
    return settings, observer.spec, lambda seen: observer(seen)[None]


def _network_of(layers: list[Layer]) -> dict[str, Any]:
    *hidden, head = layers
    if not hidden:
        return {"kind": "linear", "dueling": head.is_dueling}
    if len(activations := {layer.activation for layer in hidden}) > 1 or None in activations:
        raise ConversionError("its hidden layers do not all end in the same one of qscope's activations")
    conv = [layer.conv for layer in hidden if layer.conv]
    return ({"kind": "cnn", "conv": conv} if conv else {"kind": "mlp"}) | {
        "hidden": [len(layer.bias) for layer in hidden if not layer.conv],
        "activation": activations.pop(),
        "layer_norm": hidden[0].layer_norm,
        "dueling": head.is_dueling,
    }


def _fit_input(first: nn.Module, unscaled: Tensor, wanted: Tensor) -> None:
    """Scale and shift each input as the user does, by a straight line through the probes."""
    assert isinstance(first, Input)
    x, y = (each.movedim(1, -1).flatten(1).double() for each in (unscaled, wanted))  # with channels last
    varies = x.var(0) > 0
    scale = ((x - x.mean(0)) * y).sum(0) / (x - x.mean(0)).square().sum(0)
    scale = torch.where(varies, scale, scale[varies].median())
    first.scale.copy_(scale)
    first.shift.copy_(y.mean(0) - scale * x.mean(0))
    first.fitted.fill_(True)
