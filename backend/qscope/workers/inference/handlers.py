"""The answer to each kind of request: a value, or a `Job` that works towards one."""

import random
from collections.abc import Generator
from contextlib import closing
from functools import cache, singledispatch
from typing import Any

import numpy as np
import safetensors.torch
from safetensors import SafetensorError

from qscope.agent import TrainedAgent
from qscope.envs.catalogue import list_environments
from qscope.envs.pictures import encode
from qscope.envs.runner import Runner
from qscope.errors import refuse
from qscope.formats.blobs import join_file
from qscope.formats.sb3 import Sb3Model, read_policy
from qscope.inspection.batch_analysis import BatchAnalysis
from qscope.inspection.distributions import listed
from qscope.inspection.policy_analysis import PolicyAnalysis
from qscope.inspection.stored import snapshot_checkpoint
from qscope.inspection.update_analysis import UpdateAnalysis
from qscope.inspection.view import InspectBatch, InspectPolicy, SnapshotCheckpoint, UpdateView
from qscope.learning.custom.parts import list_parts
from qscope.learning.hardware import explain_unusable_gpu, list_gpus
from qscope.learning.heads.distribution import Returns
from qscope.learning.monitoring.evaluation import evaluate, runners_for
from qscope.learning.planning import plan, plan_fork
from qscope.protocol.rest.resources import QValues
from qscope.protocol.workers import requests
from qscope.protocol.workers.commands import Job, Policy, WorkerRequest
from qscope.protocol.workers.snapshots import UpdateSnapshot
from qscope.workers.inference.policies import PolicyCache

_STATES_AT_ONCE = 256
_MOST_RETURN_VALUES = 2**21
_THUMBNAIL_STEPS = 60  # enough to get past an Atari game's empty first screen
_catalogue = cache(list_environments)


def answer(request: WorkerRequest[Any], policies: PolicyCache) -> Job[Any]:
    return (yield from _finish(handle(request, policies)))


def _finish(result: Any) -> Job[Any]:
    return (yield from result) if isinstance(result, Generator) else result


@singledispatch
def handle(request: WorkerRequest[Any], policies: PolicyCache) -> Any:
    raise TypeError(f"no answer to {type(request).__name__}")


handle.register(requests.ListEnvironments, lambda *_: _catalogue())
handle.register(requests.ListParts, lambda *_: list_parts())
handle.register(requests.ListGpus, lambda *_: list_gpus())
handle.register(requests.ExplainUnusableGpu, lambda *_: explain_unusable_gpu())
handle.register(requests.CheckConfig, lambda asked, _: plan(asked.request, asked.cores))
handle.register(
    requests.CheckFork, lambda asked, _: plan_fork(asked.parent, asked.step, asked.changes, asked.cores)
)


@handle.register
def _first_weights(request: requests.BuildFirstWeights, policies: PolicyCache) -> bytes:
    return safetensors.torch.save(policies.get(Policy(request.config, step=0)).weights())


@handle.register
def _q_values(request: requests.ComputeQValues, policies: PolicyCache) -> QValues:
    approximator, states = policies.get(request.policy), []
    with policies.runners.borrow(request.policy.config) as runner:
        if head := approximator.distribution:
            most = max(1, _MOST_RETURN_VALUES // (len(runner.env.actions) * head.size))
            if len(request.observations) > most:
                raise refuse("observations", f"with their distributions, at most {most:,} fit in one reply")
        for index, observation in enumerate(request.observations):
            try:
                states.append(runner.state_of(observation))
            except (ValueError, TypeError, LookupError, OverflowError) as error:
                cause = f"is not an observation of {request.policy.config.env}: {error}"
                raise refuse(f"observations.{index}", cause[:300]) from error
    batches = [np.array(states[start:][:_STATES_AT_ONCE]) for start in range(0, len(states), _STATES_AT_ONCE)]
    returns = filter(None, map(approximator.returns, batches))
    return QValues(
        q_values=[row for batch in batches for row in approximator.q_values(batch).tolist()],
        distributions=[listed(Returns(*rows)) for each in returns for rows in zip(*each, strict=True)]
        or None,
    )


@handle.register
def _thumbnail(request: requests.DrawThumbnail, policies: PolicyCache) -> Job[bytes]:
    yield None  # quick requests go first
    config = plan({"env": request.env, "device": "cpu", "max_episode_steps": _THUMBNAIL_STEPS + 1}).config
    runner, rng = Runner(config), random.Random(0)
    with closing(runner.env):
        runner.reset(0)
        for _ in range(_THUMBNAIL_STEPS if config.atari else 0):
            runner.step(rng.randrange(len(runner.env.actions)))
        return encode(runner.env.render(), lossless=True)


@handle.register
def _evaluate(request: requests.Evaluate, policies: PolicyCache) -> Job[Any]:
    yield None  # quick requests go first
    config, approximator = request.policy.config, policies.get(request.policy)
    seeds = range(request.seed, request.seed + request.episodes)
    gamma = config.gamma if request.measure_bias else None
    with runners_for(config, len(seeds)) as runners:
        return (yield from evaluate(runners, approximator, seeds, request.epsilon, gamma, request.most_steps))


@handle.register(InspectPolicy)
def _inspect_policy(request: InspectPolicy[Any], policies: PolicyCache) -> Job[Any]:
    config, approximator = request.policy.config, policies.get(request.policy)
    with policies.runners.borrow(config) as runner:
        analysis = PolicyAnalysis(
            config, request.source, runner, approximator, request.episode, request.recent_episodes
        )
        return (yield from _finish(request.view.compute(analysis)))


@handle.register(InspectBatch)
def _inspect_batch(request: InspectBatch[Any], policies: PolicyCache) -> Any:
    view, config, snapshot = request.view, request.config, request.snapshot
    with policies.runners.borrow(config) as runner:
        if isinstance(view, UpdateView):
            assert isinstance(snapshot, UpdateSnapshot)
            return view.compute(UpdateAnalysis(config, runner.env, snapshot, request.source))
        return view.compute(BatchAnalysis(config, runner.env, snapshot, request.source))


@handle.register
def _snapshot(request: SnapshotCheckpoint, policies: PolicyCache) -> Job[Any]:
    def read(name: str) -> Job[bytes]:
        return join_file((yield request.manifest.files[name]))

    with policies.runners.borrow(request.config) as runner:
        return (
            yield from snapshot_checkpoint(request.config, runner.env, request.manifest, request.of, read)
        )


@handle.register
def _record_video(request: requests.RecordVideo, policies: PolicyCache) -> Job[bytes]:
    from qscope.formats.video import record_video  # FFmpeg is large, and most workers never need it

    approximator = policies.get(request.policy)
    with policies.runners.borrow(request.policy.config) as runner:
        return (yield from record_video(request, runner, approximator))


@handle.register
def _export_onnx(request: requests.ExportOnnx, policies: PolicyCache) -> bytes:
    weights = safetensors.torch.load(request.policy.weights or b"")
    return TrainedAgent(request.policy.config, weights).to_onnx()


@handle.register
def _check_weights(request: requests.CheckWeights, policies: PolicyCache) -> None:
    try:
        policies.get(request.policy)
    except (SafetensorError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise refuse("file", f"its weights do not fit its config: {cause:.400}") from error


@handle.register
def _check_episode(request: requests.CheckEpisode, policies: PolicyCache) -> Job[bool]:
    with policies.runners.borrow(request.config) as runner:
        for _ in runner.play_back(request.episode):
            yield None
        return runner.repeats(request.episode)


@handle.register
def _check_sb3(request: requests.CheckSb3, policies: PolicyCache) -> None:
    Sb3Model(request.description, request.env)


@handle.register
def _convert_sb3(request: requests.ConvertSb3, policies: PolicyCache) -> requests.ConvertedModel:
    model = Sb3Model(request.description, request.env)
    planned, weights = model.convert(read_policy(request.pickled_policy), request.name, request.cores)
    return requests.ConvertedModel(planned, model.step, safetensors.torch.save(weights), model.assumptions())
