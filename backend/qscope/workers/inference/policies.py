"""Networks and environments, cached between requests."""

import safetensors.torch
from cachetools import LRUCache

from qscope.envs.runner import Runner
from qscope.learning.agent import make_approximator
from qscope.learning.networks.approximator import Approximator
from qscope.learning.networks.building import build_network
from qscope.protocol.workers.commands import Policy
from qscope.workers.inference.runners import RunnerPool

_MOST_CACHED = 16


class WeightsNeededError(Exception):
    """The policy came without weights, and they are not cached."""


def load_policy(policy: Policy, runner: Runner) -> Approximator:
    """On the CPU and in float32, wherever it was trained."""
    env = runner.env
    network = build_network(policy.config, env.observation_spec, len(env.actions), blank=bool(policy.weights))
    approximator = make_approximator(network)
    if policy.weights is not None:
        approximator.load(safetensors.torch.load(policy.weights))
    return approximator


class PolicyCache:
    def __init__(self) -> None:
        self.runners = RunnerPool()
        self._cached: LRUCache[tuple[str | None, str], Approximator] = LRUCache(_MOST_CACHED)

    def get(self, policy: Policy) -> Approximator:
        if policy.weights and not policy.digest:
            return self._load(policy)
        key = (policy.digest, policy.config.model_dump_json())
        if key not in self._cached:
            if policy.digest and policy.weights is None:
                raise WeightsNeededError
            self._cached[key] = self._load(policy)
        return self._cached[key]

    def _load(self, policy: Policy) -> Approximator:
        with self.runners.borrow(policy.config) as runner:
            return load_policy(policy, runner)
