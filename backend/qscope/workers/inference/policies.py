"""Networks and environments, cached between requests."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import safetensors.torch
from cachetools import LRUCache

from qscope.config.run import RunConfig
from qscope.envs.runner import Runner, settings_of
from qscope.errors import WeightsNeededError
from qscope.learning.agent import make_approximator
from qscope.learning.networks.approximator import Approximator
from qscope.learning.networks.building import build_network
from qscope.protocol.workers.commands import Policy

_MOST_CACHED = 16
_MOST_IDLE = 8


def discard(runner: Runner) -> None:
    with suppress(Exception, SystemExit):  # an environment that cannot close is no reason to fail
        runner.env.close()


class RunnerPool:
    """Environments kept for their next use, since loading a ROM takes longer than loading weights."""

    def __init__(self) -> None:
        self._idle: list[Runner] = []  # the one that was used last comes last

    def take(self, config: RunConfig) -> Runner:
        settings = settings_of(config)
        if runner := next((runner for runner in reversed(self._idle) if runner.settings == settings), None):
            self._idle.remove(runner)
        return runner or Runner(config)

    def put_back(self, runner: Runner) -> None:
        runner.env.show_effects(False)
        self._idle.append(runner)
        if len(self._idle) > _MOST_IDLE:
            discard(self._idle.pop(0))

    @contextmanager
    def borrow(self, config: RunConfig) -> Iterator[Runner]:
        runner = self.take(config)
        try:
            yield runner
        finally:
            self.put_back(runner)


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
