"""A player's networks and games, kept between questions."""

from collections import OrderedDict

import safetensors.torch

from qscope.envs.game import Game
from qscope.learning.networks.approximator import Approximator, make_approximator
from qscope.learning.networks.building import build_network
from qscope.schema.commands import Policy
from qscope.workers.games import Games

_MOST_CACHED = 16


class WeightsNeededError(Exception):
    """The policy came without weights, and they are not cached."""


def load_policy(policy: Policy, game: Game) -> Approximator:
    """On the CPU and in float32, wherever it was trained."""
    world = game.world
    network = build_network(policy.config, world.frame_spec, len(world.actions), blank=bool(policy.weights))
    approximator = make_approximator(policy.config.network, network)
    if policy.weights is not None:
        approximator.load(safetensors.torch.load(policy.weights))
    return approximator


class PolicyCache:
    def __init__(self) -> None:
        self.games = Games()
        self._cached: OrderedDict[tuple[str | None, str], Approximator] = OrderedDict()

    def get(self, policy: Policy) -> Approximator:
        if policy.weights and not policy.digest:
            return self._load(policy)
        key = (policy.digest, policy.config.model_dump_json())
        if key not in self._cached:
            if policy.digest and policy.weights is None:
                raise WeightsNeededError
            self._cached[key] = self._load(policy)
            if len(self._cached) > _MOST_CACHED:
                self._cached.popitem(last=False)
        self._cached.move_to_end(key)
        return self._cached[key]

    def _load(self, policy: Policy) -> Approximator:
        with self.games.borrow(policy.config) as game:
            return load_policy(policy, game)
