"""A run's whole state between two steps, and the way back from it."""

import base64
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import safetensors.torch
import torch
from torch import Tensor

from qscope.config.networks import CustomNetwork
from qscope.learning.agent import Agent
from qscope.learning.custom.parts import UserPart
from qscope.learning.exploration import Explorer
from qscope.learning.heads.return_range import ReturnRange
from qscope.learning.holding import Holding
from qscope.learning.learner import Learner
from qscope.learning.networks.approximator import copy_to_cpu
from qscope.learning.replay.ring import Chunk, Ring
from qscope.learning.saving import version_1
from qscope.learning.training import Training
from qscope.protocol.workers.events import Episode
from qscope.protocol.workers.manifest import WEIGHTS

LEARNER = "learner"
Groups = dict[str, dict[str, Tensor]]  # each part's state_dict


@dataclass(frozen=True)
class Snapshot:
    """Tensors are copies. Chunks are lent by the replay, which waits for each before writing over it."""

    tensors: dict[str, dict[str, Tensor]]  # by file name
    chunks: dict[str, Chunk]  # by file name; within a run, a name always stands for the same bytes
    state: dict[str, Any] | None


def _rings(learner: Learner) -> dict[str, Ring]:
    buffer = learner.replay_buffer
    return {"frames": buffer.frames, "transitions": buffer.transitions} | (
        {"masks": buffer.masks} if buffer.masks else {}
    )


def _chunk_file(ring: str, chunk: Chunk) -> str:
    return f"{ring}/{chunk.first}+{len(chunk.rows)}"


def chunk_files(ring: str, files: Iterable[str]) -> list[tuple[int, str]]:
    """A ring's files, each with its first row, oldest first."""
    return sorted((int(found[1]), file) for file in files if (found := re.match(rf"{ring}/(\d+)\+", file)))


def optimizer_state(agent: Agent) -> dict[str, Tensor]:
    """Views of its moments by parameter name, so that what is stored does not depend on memory's layout."""
    views: dict[str, Tensor] = {}
    for key, tensor in agent.optimizer.state.items():
        views |= _with_prefix(key, agent.online.by_parameter(tensor)) if tensor.ndim else {key: tensor}
    return views


def _with_prefix(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def _restore_optimizer(learner: Learner, stored: dict[str, Tensor]) -> None:
    agent, is_built_in = learner.agent, not isinstance(learner.config.network, CustomNetwork)
    for key in agent.optimizer.state.keys() & stored.keys():
        if stored[key].ndim:  # a whole moment under one name
            stored |= _with_prefix(
                key, version_1.split_by_parameter(stored[key], agent.online.network, is_built_in)
            )
    for name, view in optimizer_state(agent).items():
        view.copy_(stored[name])


def _group_of(part: UserPart) -> str:
    """By name, so that a fork with another part does not get this one's state."""
    return f"{part.kind} {quote(part.name, safe='')}"


def state_of_user_parts(parts: Iterable[object]) -> Groups:
    """Of those parts that are users' own; with torch's generator, which only their code draws from."""
    groups = {_group_of(part): part.state_dict() for part in parts if isinstance(part, UserPart)}
    return groups | {"torch": {"random": torch.get_rng_state()}}


def restore_user_parts(parts: Iterable[object], groups: Groups) -> None:
    for part in parts:
        if isinstance(part, UserPart):
            part.load_state_dict(groups.get(_group_of(part), {}))


def flatten_state(groups: Groups) -> dict[str, Tensor]:
    """Copies, under names such as `adam/mean/head.weight`."""
    return copy_to_cpu({f"{group}/{name}": each for group in groups for name, each in groups[group].items()})


def read_state(content: bytes) -> Groups:
    groups: Groups = {}
    for key, tensor in safetensors.torch.load(content).items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor
    return groups


def _acting_parts(training: Training) -> dict[str, Explorer | Holding | ReturnRange]:
    parts = {
        "explorer": training.explorer,
        "holding": training.holding,
        "return_range": training.return_range,
    }
    return {name: part for name, part in parts.items() if part}


def snapshot_weights(training: Training) -> Snapshot:
    return Snapshot({WEIGHTS: training.agent.online.weights()}, {}, None)


def snapshot(training: Training) -> Snapshot:
    agent, replay_buffer = training.agent, training.replay_buffer
    groups = {
        "target": {} if agent.target is agent.online else agent.target.network.state_dict(),
        training.config.optimizer.kind: optimizer_state(agent),
        "sampler": training.sampler.state_dict(),
        **{name: part.state_dict() for name, part in _acting_parts(training).items()},
    } | state_of_user_parts(training.user_parts)
    state = {
        "updates": training.updates,
        "first_step": training.first_step,
        "moves": list(training.choices),
        "memory": replay_buffer.state(),
        "episodes": [_episode_to_json(runner.record(training.step)) for runner in training.runners],
    }
    chunks = {
        _chunk_file(name, chunk): chunk
        for name, ring in _rings(training).items()
        for chunk in ring.lend(replay_buffer.oldest if name == "transitions" else replay_buffer.first_frame())
    }
    return Snapshot({WEIGHTS: agent.online.weights(), LEARNER: flatten_state(groups)}, chunks, state)


def restore(
    training: Training,
    step: int,
    state: dict[str, Any] | None,
    files: Iterable[str],
    read: Callable[[str], bytes],
) -> list[str]:
    """Put a new `Training` where a snapshot left off. Returns notes on what could not be put back.

    A fork's config may differ: it takes whichever parts it has a use for.
    """
    training.step = training.first_step = training.explorer.rewarded_at = step
    groups = restore_learner(training, state, files, read)
    if state is None:
        return []
    torch.set_rng_state(groups["torch"]["random"])
    for name, part in _acting_parts(training).items():
        if name in groups:
            part.load_state_dict(groups[name])
    training.choices = [(action, explored) for action, explored in state["moves"]]
    with training.computing:
        return _rebuild_episodes(training, [_episode_from_json(episode) for episode in state["episodes"]])


def restore_learner(
    learner: Learner, state: dict[str, Any] | None, files: Iterable[str], read: Callable[[str], bytes]
) -> Groups:
    """All but the environments and the step. Returns every part's saved state, for the caller's own."""
    agent = learner.agent
    agent.online.load(safetensors.torch.load(read(WEIGHTS)))
    agent.target.copy_from(agent.online)
    if state is None:
        return {}

    learner.updates, learner.first_step = state["updates"], state["first_step"]
    groups = read_state(read(LEARNER))
    restore_user_parts(learner.user_parts, groups)
    if "target" in groups and agent.target is not agent.online:
        agent.target.load(groups["target"])
    if moments := groups.get(learner.config.optimizer.kind):
        _restore_optimizer(learner, moments)

    for name, ring in _rings(learner).items():
        for first, file in chunk_files(name, files):
            ring.load(first, read(file))
    learner.replay_buffer.restore(state["memory"])
    learner.sampler.load_state_dict(groups.get("sampler", {}))
    return groups


def _rebuild_episodes(training: Training, episodes: list[Episode]) -> list[str]:
    notes = []
    for env_index, (runner, episode) in enumerate(zip(training.runners, episodes, strict=True)):
        ended_early = any(outcome.done for outcome in runner.play_back(episode))
        if ended_early or not runner.repeats(episode):
            training.begin_episode(env_index)
            notes.append(
                f"The environment did not repeat itself, so the episode in progress was cut off after "
                f"{episode.length:,} steps. From here on the run differs from an unbroken one."
            )
    return notes


def _episode_to_json(episode: Episode) -> dict[str, Any]:
    return episode._asdict() | {
        "score": episode.score.hex(),
        "moves": base64.b64encode(episode.moves).decode(),
    }


def _episode_from_json(fields: dict[str, Any]) -> Episode:
    return Episode(**fields)._replace(
        score=float.fromhex(fields["score"]), moves=base64.b64decode(fields["moves"])
    )
