"""A Stable-Baselines3 DQN as a qscope config, with weights that give the same Q-values."""

import io
import math
import re
from dataclasses import dataclass
from typing import Any

import torch
from gymnasium import Space, spaces
from torch import Tensor

from qscope.config.networks import NATURE_CONV
from qscope.envs.base import ObservationSpec
from qscope.envs.gym_env import GymEnv
from qscope.envs.runner import make_env
from qscope.envs.spaces import is_image
from qscope.errors import InputError, refuse
from qscope.learning.networks.building import build_network
from qscope.learning.planning import plan
from qscope.protocol.rest.plan import Plan

Json = dict[str, Any]

_ACTIVATIONS = {"ReLU": "relu", "Tanh": "tanh", "ELU": "elu", "Sigmoid": "sigmoid"}
_EXTRACTORS = ("FlattenExtractor", "NatureCNN", "CombinedExtractor")
_CONVOLUTIONS = [f"features_extractor.cnn.{index}" for index in (0, 2, 4)]
_AFTER_CONVOLUTIONS = "features_extractor.linear.0"
_TRAIN_EVERY = 4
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
        kind, shape = _short_name(space[":type:"], "gym"), tuple(_numbers(space.get("_shape")))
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
        module = str(self._description["policy_class"]["__module__"])[:200]
        if module != "stable_baselines3.dqn.policies":
            raise refuse("file", f"its policy is from {module}; only Stable-Baselines3's own DQN is read")
        options = self._description["policy_kwargs"]
        extractor = _short_name(options.get("features_extractor_class", _EXTRACTORS[0]), "stable_baselines3.")
        if extractor not in _EXTRACTORS:
            raise refuse("file", f"its features extractor, {extractor}, is code that qscope does not have")
        activation = _short_name(options.get("activation_fn", "ReLU"), "torch.nn.")
        if activation not in _ACTIVATIONS:
            raise refuse("file", f"its activation is {activation}; qscope reads {', '.join(_ACTIVATIONS)}")
        self._activation = activation
        self._divides_images = bool(options.get("normalize_images", True))

    def _training_settings(self) -> Json:
        """They matter only to a fork. Schedules and train_freq are pickles, so SB3's defaults stand in."""
        given = self._description
        total = max(self.step, int(given["_total_timesteps"]), 1)
        rate, tau, period = given["learning_rate"], given["tau"], given["target_update_interval"]
        soft = {"kind": "soft", "tau": tau * min(1, _TRAIN_EVERY / period)}
        return {
            **{key: given[key] for key in ("gamma", "batch_size", "learning_starts")},
            "seed": (given["seed"] or 0) % 2**31,
            "total_steps": total,
            "n_step": given.get("n_steps", 1),
            "loss": "huber",
            "train_every": _TRAIN_EVERY,
            "gradient_steps": given["gradient_steps"] if given["gradient_steps"] > 0 else _TRAIN_EVERY,
            "max_grad_norm": given["max_grad_norm"] if math.isfinite(given["max_grad_norm"]) else None,
            "optimizer": {"kind": "adam", "lr": rate if isinstance(rate, int | float) else 1e-4},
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
        observation = _atari_observation(self._inputs) if space is None else _observation(self._inputs, space)
        if observation is None or self._actions != len(usual.actions):
            gives = "square grey frames or 128 bytes of RAM" if space is None else _describe(space)
            raise refuse(
                "env",
                f"the model does not match {usual.config.env}: it maps {self._inputs} to {self._actions} "
                f"actions, and the environment has {gives} and {len(usual.actions)} actions",
            )
        self._request["observation"] = observation
        if self.is_atari:  # as in SB3's own Atari evaluation; greedy play can loop for ever
            self._request["evaluation"] = {"epsilon": 0.05}

    def convert(self, tensors: dict[str, Tensor], name: str, cores: int) -> tuple[Plan, dict[str, Tensor]]:
        layers = _online_layers(tensors)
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
        targets = [layer for layer in module if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d)]
        for target, (key, (weight, bias)) in zip(targets, layers.items(), strict=True):
            if (weight.shape, bias.shape) != (target.weight.shape, target.weight.shape[:1]):
                shapes = f"{list(weight.shape)}, and should have {list(target.weight.shape)}"
                raise refuse(
                    "file", f"the model does not match {planned.config.env}: {key} has shape {shapes}"
                )
            if not (weight.isfinite().all() and bias.isfinite().all()):
                raise refuse("file", f"the model has diverged: {key} holds numbers that are not finite")
            if key == _AFTER_CONVOLUTIONS:  # SB3 flattens with channels first, and qscope with them last
                weight = weight.reshape(len(weight), NATURE_CONV[-1].channels, -1).transpose(1, 2).flatten(1)
            if target is targets[0]:
                weight = self._first_weight(weight, env.observation_spec)
            target.load_state_dict({"weight": weight, "bias": bias})
        return planned, {key: tensor.contiguous() for key, tensor in module.state_dict().items()}

    def _first_weight(self, weight: Tensor, spec: ObservationSpec) -> Tensor:
        """Takes up the differences in how the input is scaled and ordered."""
        if weight.ndim == 2 and len(spec.shape) == 3:
            weight = weight.reshape(len(weight), -1, 3, math.prod(spec.shape[:2])).transpose(2, 3).flatten(1)
        their_scale = 1 / 255 if self._inputs.is_image and self._divides_images else 1
        return weight.double() * (their_scale / spec.scale)

    def assumptions(self) -> list[str]:
        wrappers = (
            "SB3's AtariWrapper is assumed: 4 frames an action, 30 no-ops, FIRE to start, the id's stickiness"
            if self.is_atari
            else "none is assumed, so a model that was trained behind VecNormalize will play badly"
        )
        return [
            f"The zip records no wrappers; {wrappers}.",
            "Its training frequency, optimiser, schedules and replay are not read. Further training starts "
            f"Adam afresh at a constant rate, with an empty replay and an update every {_TRAIN_EVERY} steps.",
        ]


def _describe(space: Space[Any]) -> str:
    shape = (int(space.n),) if isinstance(space, spaces.Discrete) else space.shape
    return str(Inputs(type(space).__name__, shape or (), is_image=False))


def _pixels(inputs: Inputs, channels: int) -> Json | None:
    stack, spare = divmod(inputs.shape[0], channels)
    if inputs.shape[1] != inputs.shape[2]:
        raise refuse("file", f"the model takes {inputs}, and qscope's frames are square")
    observation = {
        "kind": "pixels",
        "size": inputs.shape[1],
        "grayscale": channels == 1,
        "frame_stack": stack,
    }
    return None if spare else observation


def _atari_observation(inputs: Inputs) -> Json | None:
    if inputs.is_image:
        return _pixels(inputs, channels=1)
    return {"kind": "state", "frame_stack": 1} if (inputs.kind, inputs.shape) == ("Box", (128,)) else None


def _observation(inputs: Inputs, space: Space[Any]) -> Json | None:
    """The observation settings that give the model its input, if there are any."""
    if inputs.is_image:
        if not _has_channels(space):
            return None
        shape = space.shape or ()
        channels, *sides = (shape[2], *shape[:2]) if shape[2] in (1, 3) else shape
        return _pixels(inputs, channels) if list(inputs.shape[1:]) == sides else None
    if inputs.kind == "Dict":  # its size shows only in the weights
        if isinstance(space, spaces.Dict) and any(map(_has_channels, space.spaces.values())):
            raise refuse(
                "file", "it is a MultiInputPolicy with an image among its inputs, which qscope lacks"
            )
        fits = isinstance(space, spaces.Dict)
    else:  # a Box may be any space behind FlattenObservation
        fits = inputs.kind in ("Box", type(space).__name__) and math.prod(inputs.shape) == spaces.flatdim(
            space
        )
    return {"kind": "state", "frame_stack": 1} if fits else None


def _has_channels(space: Space[Any]) -> bool:
    return is_image(space) and len(space.shape or ()) == 3


def _online_layers(tensors: dict[str, Tensor]) -> dict[str, tuple[Tensor, Tensor]]:
    """The weight and bias of each layer of the online network, from the input on."""
    online = {key.removeprefix("q_net."): value for key, value in tensors.items() if key.startswith("q_net.")}
    names = [*_CONVOLUTIONS, _AFTER_CONVOLUTIONS] if f"{_AFTER_CONVOLUTIONS}.weight" in online else []
    count = sum(key.startswith("q_net.") and key.endswith(".weight") for key in online)
    names += [f"q_net.{2 * index}" for index in range(max(count, 1))]
    expected = {f"{name}.{part}" for name in names for part in ("weight", "bias")}
    if foreign := sorted(online.keys() - expected):
        raise refuse("file", f"its network has a part that qscope cannot represent: {foreign[0]:.200}")
    if missing := sorted(key for key in expected if key not in online or online[key].ndim == 0):
        raise refuse("file", f"its policy.pth has no q_net.{missing[0]}")
    return {name: (online[f"{name}.weight"], online[f"{name}.bias"]) for name in names}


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
