"""Trying users' parts on a made-up batch, so that a fault shows before a run is made."""

import numpy as np
import torch
from torch import Tensor

from qscope.config.methods import CustomPart
from qscope.config.run import RunConfig
from qscope.envs.base import ObservationSpec
from qscope.errors import refuse
from qscope.learning.custom.parts import PartError, UserPart, resolve_part
from qscope.learning.exploration import Explorer
from qscope.learning.replay.buffer import Batch
from qscope.registry import PartKind


def resolve_parts(config: RunConfig) -> RunConfig:
    sections = config.custom_parts().items()
    return config.model_copy(update={kind: resolve_part(kind, section) for kind, section in sections})


def try_parts(config: RunConfig, spec: ObservationSpec, actions: int) -> None:
    """Raises InputError. A network is tried when it is built."""
    for kind, section in config.custom_parts().items():
        try:
            with torch.random.fork_rng(devices=[]), np.errstate(all="ignore"):
                _try(kind, section, config, spec, actions)
        except PartError as error:
            raise refuse(kind, str(error)) from None
        except Exception as error:
            cause = f"{section.name} raised {type(error).__name__} on a trial batch: {error}"
            raise refuse(kind, cause[:500]) from error


def _try(kind: PartKind, section: CustomPart, config: RunConfig, spec: ObservationSpec, actions: int) -> None:
    def states(count: int) -> np.ndarray:
        return np.zeros((count, config.observation.frame_stack, *spec.shape), spec.dtype)

    def network(given: Tensor) -> Tensor:
        return torch.randn(len(given), actions, requires_grad=kind == "loss")

    size = 3 if actions == 2 else 2  # unlike the number of actions, so that a mixed-up axis shows
    batch = Batch(
        torch.tensor(states(size)),
        torch.zeros(size).long(),
        torch.ones(size),
        torch.ones(size),
        torch.tensor(states(size)),
    )
    if config.actions.masks:
        legal = torch.ones(size, actions, dtype=torch.bool)
        batch = batch._replace(masks=legal, next_masks=legal)
    if kind == "exploration":
        explorer, seen = Explorer(config), states(config.num_envs)
        explorer.choose(
            0, lambda: seen, lambda: network(torch.tensor(seen)).numpy(), [range(actions)] * len(seen)
        )
        assert explorer.part
        explorer.part.state_dict()
    elif kind != "network":
        part = UserPart(kind, section)
        part(batch, network, network if kind == "rule" else torch.ones(size))
        part.state_dict()
