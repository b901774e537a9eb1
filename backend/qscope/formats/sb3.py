"""A Stable-Baselines3 DQN or QR-DQN as a qscope config, with weights that give the same Q-values."""

import io
import math
import re
from dataclasses import dataclass
from typing import Any

import torch
from gymnasium import Space, spaces
from torch import Tensor

from qscope.config.networks import NATURE_CONV
from qscope.envs.adapter.images import ImageObserver, image_parts, image_shape
from qscope.envs.adapter.parts import parts_of
from qscope.envs.base import Env
from qscope.envs.gym_env import GymEnv
from qscope.envs.runner import make_env
from qscope.errors import InputError, refuse
from qscope.formats.conversion.loading import NotFiniteError, Weights, load_layers, weighted_layers
from qscope.learning.networks.building import build_network
from qscope.learning.planning import plan
from qscope.protocol.rest.plan import Plan

Json = dict[str, Any]
_AS_IT_IS = {"kind": "image", "codes": 0, "shrink": 1}

_ACTIVATIONS = {"LeakyReLU": "leaky_relu_0.01"} | {
    name: name.lower() for name in ("ReLU", "Tanh", "ELU", "Sigmoid", "GELU", "SiLU")
}
_EXTRACTORS = ("FlattenExtractor", "NatureCNN", "CombinedExtractor")
_CONVOLUTIONS = [f"features_extractor.cnn.{index}" for index in (0, 2, 4)]
_AFTER_CONVOLUTIONS = "features_extractor.linear.0"
_DQN, _QR_DQN = "stable_baselines3.dqn.policies", "sb3_contrib.qrdqn.policies"
_TRAIN_EVERY, _QUANTILES = 4, 200  # their defaults
_IMAGE_EXTRACTOR = re.compile(r"features_extractor\.extractors\.([^.]+)\.")
_SHORTEST_CHECKPOINT_PERIOD = 2500  # a fork inherits it, and may be far longer than the model's training


def _class_name(text: object) -> str:
    """SB3 describes a class as "<class 'module.Name'>"."""
    return str(text).strip("<>").removeprefix("class ").strip("'")[:200]


def _short_name(text: object, package: str) -> str:
    """A class of the user's own keeps its module, so that it cannot pass for the library's."""
    name = _class_name(text)
    return name.rpartition(".")[2] if name.startswith(package) else name


def _numbers(text: object) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d{1,12}", str(text))]


@dataclass(frozen=True)
class Inputs:
    """The model's observation space."""

    kind: str
    shape: tuple[int, ...]  # as its network gets it: one-hot, and with channels first
    is_image: bool

    @staticmethod
    def of(space: Json) -> "Inputs":
        kind = _short_name(space[":type:"], "gym")
        shape = tuple(_numbers(space.get("_shape", space.get("shape"))))
        if kind in ("Discrete", "MultiDiscrete"):
            shape = (sum(_numbers(space["n" if kind == "Discrete" else "nvec"])),)
        is_bytes = kind == "Box" and space["dtype"] == "uint8"
        spans_bytes = is_bytes and {*_numbers(space["low"])} == {0} and {*_numbers(space["high"])} == {255}
        return Inputs(kind, shape, spans_bytes and len(shape) == 3)

    def __str__(self) -> str:
        return f"{self.kind} observations" + (f" of shape {list(self.shape)}" if self.shape else "")


class Sb3Model:
    """From the `data` of a zip. Raises InputError for what qscope cannot represent, or `env` cannot feed."""

    def __init__(self, description: Json, env: str) -> None:
        self._description = description
        try:
            self._check_policy()
            self._inputs = Inputs.of(description["observation_space"])
            (self._actions,) = _numbers(description["action_space"]["n"])
            self.step = int(description["num_timesteps"])
            self._request = {"env": env, "preset": "plain", **self._training_settings()}
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise refuse(
                "file", f"its data is not that of a Stable-Baselines3 DQN: {error!r:.200}"
            ) from error
        self._match_environment(env)

    def _check_policy(self) -> None:
        policy = self._description["policy_class"]
        module = str(policy["__module__"])[:200]
        if module not in (_DQN, _QR_DQN):
            cause = "only Stable-Baselines3's DQN and sb3-contrib's QR-DQN are read"
            raise refuse("file", f"its policy is from {module}; {cause}")
        options = self._description["policy_kwargs"]
        self._quantiles = int(options.get("n_quantiles", _QUANTILES)) if module == _QR_DQN else None
        extractor = _short_name(options.get("features_extractor_class", _EXTRACTORS[0]), "stable_baselines3.")
        if extractor not in _EXTRACTORS:
            raise refuse("file", f"its features extractor, {extractor}, is code that qscope does not have")
        activation = _short_name(options.get("activation_fn", "ReLU"), "torch.nn.")
        if activation not in _ACTIVATIONS:
            raise refuse("file", f"its activation is {activation}; qscope reads {', '.join(_ACTIVATIONS)}")
        self._activation = activation
        self._is_cnn = extractor == "NatureCNN" or "CnnPolicy." in str(policy.get("__init__"))
        self._divides_images = bool(options.get("normalize_images", True))

    def _training_settings(self) -> Json:
        """They matter only to a fork. A pickled function cannot be read, so SB3's default stands in."""
        given = self._description
        total = max(self.step, int(given["_total_timesteps"]), 1)
        rate, tau, period = given["learning_rate"], given["tau"], given["target_update_interval"]
        steps = (
            given["train_freq"].get("steps") if isinstance(given["train_freq"], dict) else given["train_freq"]
        )
        every = int(steps or _TRAIN_EVERY) * int(given["n_envs"])
        updates = given["gradient_steps"] if given["gradient_steps"] > 0 else every
        self._unread: list[str] = []
        if not steps:
            updates = 1
            self._unread.append("Its train_freq counts episodes, so an update every 4 steps stands in.")
        if isinstance(rate, dict):
            self._unread.append("Its learning_rate is a function and cannot be read, so 0.0001 stands in.")
        soft = {"kind": "soft", "tau": tau * min(1, every / updates / period)}
        longest, adam = given["max_grad_norm"], given["policy_kwargs"].get("optimizer_kwargs") or {}
        quantile_head = {"kind": "quantile", "quantiles": self._quantiles, "kappa": 1}
        return {
            **{key: given[key] for key in ("gamma", "batch_size", "learning_starts")},
            "seed": (given["seed"] or 0) % 2**31,
            "total_steps": total,
            "n_step": given.get("n_steps", 1),
            "loss": "huber",
            "train_every": every,
            "gradient_steps": updates,
            "actions": {"masks": False},  # its DQN knows none
            "max_grad_norm": longest if longest and math.isfinite(longest) else None,
            "head": {"kind": "scalar"} if self._quantiles is None else quantile_head,
            "optimizer": {
                "kind": "adam",
                "lr": rate if isinstance(rate, int | float) else 1e-4,
                "eps": adam.get("eps") or 1e-8,
            },
            "replay": {"kind": "uniform", "capacity": given["buffer_size"]},
            "target": {"kind": "hard", "every": period} if tau == 1 else soft,
            "exploration": {
                "start": given["exploration_initial_eps"],
                "end": given["exploration_final_eps"],
                "steps": round(given["exploration_fraction"] * total),
            },
            "evaluation": {"epsilon": 0.0},
            "checkpoint": {"every": max(_SHORTEST_CHECKPOINT_PERIOD, math.ceil(total / 20))},
        }

    def _match_environment(self, env_id: str) -> None:
        usual = plan({"env": env_id, "preset": "plain"})
        self.is_atari = usual.config.atari is not None
        env = make_env(usual.config)
        env.close()
        space = env.gym_env.observation_space if isinstance(env, GymEnv) else None
        observation = (
            _atari_observation(self._inputs)
            if space is None
            else _observation(self._inputs, space, self._is_cnn)
        )
        if observation is None or self._actions != len(usual.actions):
            gives = "square grey frames or 128 bytes of RAM" if space is None else _describe(space)
            raise refuse(
                "env",
                f"the model does not match {usual.config.env}: it maps {self._inputs} to {self._actions} "
                f"actions, and the environment has {gives} and {len(usual.actions)} actions",
            )
        self._space, self._request["observation"] = space, observation
        if self.is_atari:  # as in SB3's own Atari evaluation; greedy play can loop for ever
            self._request["evaluation"] = {"epsilon": 0.05}

    def convert(self, tensors: dict[str, Tensor], name: str, cores: int) -> tuple[Plan, dict[str, Tensor]]:
        if self._quantiles:
            tensors = {key.replace("quantile_net.", "q_net."): tensor for key, tensor in tensors.items()}
        layers, image_key = _online_layers(tensors)
        if image_key:
            layers = self._with_features_joined(layers, image_key)
        is_cnn = _AFTER_CONVOLUTIONS in layers
        dense = [layer for key, layer in layers.items() if key not in _CONVOLUTIONS]
        if is_cnn and len(dense) > 2 and self._activation != "ReLU":
            raise refuse(
                "file", f"it has ReLU and then {self._activation}; qscope has one activation a network"
            )
        network: Json = {
            "kind": "cnn" if is_cnn else "mlp",
            "hidden": [len(weight) for weight, _ in dense[:-1]],
            "activation": "relu" if is_cnn else _ACTIVATIONS[self._activation],
        }
        if is_cnn:
            network["conv"] = [layer.model_dump() for layer in NATURE_CONV]
        planned = plan({**self._request, "name": name, "network": network}, cores)
        env = make_env(planned.config)
        env.close()
        module = build_network(planned.config, env.observation_spec, self._actions, blank=True)
        try:
            load_layers(module, layers, self._quantiles)
        except NotFiniteError as error:
            raise refuse("file", f"the model has diverged: {error}") from None
        except ValueError as error:
            raise refuse("file", f"the model does not match {planned.config.env}: {error}") from None
        first = weighted_layers(module)[0].weight.detach()
        first.copy_(self._first_weight(first, env))
        return planned, {key: tensor.contiguous() for key, tensor in module.state_dict().items()}

    def _with_features_joined(self, layers: dict[str, Weights], image_key: str) -> dict[str, Weights]:
        """SB3 joins the features after the CNN's dense layer, and qscope before it.

        So that layer gets two more units for each feature x, which carry it through: x = relu(x) − relu(−x).
        """
        assert isinstance(self._space, spaces.Dict)
        self._request["observation"] = _AS_IT_IS | {"frame_stack": 1}
        keys = list(self._space)
        if image_key not in keys or [part.name for part in image_parts(parts_of(self._space))] != [image_key]:
            raise refuse("env", f"the model takes an image under the key {image_key!r:.80}, and no other")
        before, after = (
            sum(spaces.flatdim(self._space[key]) for key in part)
            for part in (keys[: keys.index(image_key)], keys[keys.index(image_key) + 1 :])
        )
        (weight, bias), (above, above_bias) = layers[_AFTER_CONVOLUTIONS], layers["q_net.0"]
        if weight.ndim != 2 or above.shape[1:] != (before + len(weight) + after,):
            raise refuse("env", "the model takes other features than this environment's")
        identity = torch.eye(before + after)
        left, image, right = torch.split(above, [before, len(weight), after], 1)
        return layers | {
            _AFTER_CONVOLUTIONS: (
                torch.block_diag(weight, torch.cat([identity, -identity])),  # type: ignore[no-untyped-call]
                torch.cat([bias, torch.zeros(2 * len(identity))]),
            ),
            "q_net.0": (torch.cat([image, left, right, -left, -right], 1), above_bias),
        }

    def _first_weight(self, weight: Tensor, env: Env) -> Tensor:
        """Takes up the differences in how the input is scaled and ordered."""
        spec, is_image = env.observation_spec, self._inputs.is_image
        scale = spec.scale
        if isinstance(env, GymEnv) and env.gives_own_image and isinstance(env.observer, ImageObserver):
            scale, is_image = env.observer.image_scale, env.observer.image_scale == 1 / 255
        if weight.ndim == 2 and len(spec.shape) == 3:
            weight = (
                weight.reshape(len(weight), -1, spec.shape[2], math.prod(spec.shape[:2]))
                .transpose(2, 3)
                .flatten(1)
            )
        return weight.double() * ((1 / 255 if is_image and self._divides_images else 1) / scale)

    def assumptions(self) -> list[str]:
        wrappers = (
            "SB3's AtariWrapper is assumed: 4 frames an action, 30 no-ops, FIRE to start, the id's stickiness"
            if self.is_atari
            else "none is assumed, so a model that was trained behind VecNormalize will play badly"
        )
        return [
            f"The zip records no wrappers; {wrappers}.",
            "Further training starts Adam afresh, with an empty replay.",
            *self._unread,
        ]


def _describe(space: Space[Any]) -> str:
    shape = (int(space.n),) if isinstance(space, spaces.Discrete) else space.shape
    return str(Inputs(type(space).__name__, shape or (), is_image=False))


def _atari_observation(inputs: Inputs) -> Json | None:
    if inputs.is_image and inputs.shape[1] == inputs.shape[2]:
        return {"kind": "pixels", "size": inputs.shape[1], "frame_stack": inputs.shape[0]}
    is_ram = inputs.kind == "Box" and len(inputs.shape) == 1 and inputs.shape[0] % 128 == 0
    return {"kind": "state", "frame_stack": inputs.shape[0] // 128} if is_ram else None


def _observation(inputs: Inputs, space: Space[Any], is_cnn: bool) -> Json | None:
    """The observation settings that give the model its input, if there are any."""
    if inputs.is_image or (is_cnn and len(inputs.shape) == 3):
        height, width, channels = image_shape(space) or (0, 0, 1)
        stack, spare = divmod(inputs.shape[0], channels)
        return (
            _AS_IT_IS | {"frame_stack": stack} if inputs.shape[1:] == (height, width) and not spare else None
        )
    if inputs.kind == "Dict":  # its sizes show only in the weights
        return {"kind": "state", "frame_stack": 1} if isinstance(space, spaces.Dict) else None
    if inputs.kind not in ("Box", type(space).__name__) or not space.is_np_flattenable:
        return None
    # A Box may be any space behind FlattenObservation, or a stack of frames that lie one after another.
    stack, spare = divmod(math.prod(inputs.shape), spaces.flatdim(space))
    is_in_order = stack == 1 or (
        isinstance(space, spaces.Box) and (len(space.shape) == 1 or inputs.shape[1:] == space.shape)
    )
    return {"kind": "state", "frame_stack": stack} if is_in_order and not spare else None


def _online_layers(tensors: dict[str, Tensor]) -> tuple[dict[str, Weights], str | None]:
    """The online network's layers from the input on, and the image's key if it is part of a Dict."""
    online = {key.removeprefix("q_net."): value for key, value in tensors.items() if key.startswith("q_net.")}
    image_keys = {found[1] for key in online if (found := _IMAGE_EXTRACTOR.match(key))}
    if len(image_keys) > 1:
        raise refuse("file", "it has a CNN for each of several images, and qscope has one a network")
    online = {_IMAGE_EXTRACTOR.sub("features_extractor.", key): value for key, value in online.items()}
    names = [*_CONVOLUTIONS, _AFTER_CONVOLUTIONS] if f"{_AFTER_CONVOLUTIONS}.weight" in online else []
    count = sum(key.startswith("q_net.") and key.endswith(".weight") for key in online)
    names += [f"q_net.{2 * index}" for index in range(max(count, 1))]
    expected = {f"{name}.{part}" for name in names for part in ("weight", "bias")}
    if foreign := sorted(online.keys() - expected):
        raise refuse("file", f"its network has a part that qscope cannot represent: {foreign[0]:.200}")
    if missing := sorted(key for key in expected if key not in online or online[key].ndim == 0):
        raise refuse("file", f"its policy.pth has no q_net.{missing[0]}")
    layers = {name: (online[f"{name}.weight"], online[f"{name}.bias"]) for name in names}
    return layers, next(iter(image_keys), None)


def read_policy(content: bytes) -> dict[str, torch.Tensor]:
    problem = refuse("file", "its policy.pth is damaged, or holds more than tensors; none of it was run")
    try:
        tensors = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception as error:
        raise problem from error
    if not isinstance(tensors, dict) or not all(
        isinstance(key, str) and isinstance(value, torch.Tensor) and value.layout is torch.strided
        for key, value in tensors.items()
    ):
        raise problem
    return tensors
