"""A run's whole state between two steps, and the way back from it."""

import base64
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from qscope.learning import version_1
from qscope.learning.agent import Agent
from qscope.learning.hardware import computing
from qscope.learning.replay.ring import Chunk, Ring
from qscope.learning.training import Learner, Training
from qscope.schema.events import Episode
from qscope.schema.manifest import WEIGHTS
from qscope.schema.networks import CustomNetwork

LEARNER = "learner"


@dataclass(frozen=True)
class Snapshot:
    """Tensors are copies. Chunks are lent by the replay, which waits for each before writing over it."""

    tensors: dict[str, dict[str, Tensor]]  # by file name
    chunks: dict[str, Chunk]  # by file name; within a run, a name always stands for the same bytes
    state: dict[str, Any] | None


def _rings(learner: Learner) -> dict[str, Ring]:
    return {"frames": learner.memory.frames, "transitions": learner.memory.transitions}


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


def snapshot_weights(training: Training) -> Snapshot:
    return Snapshot({WEIGHTS: training.agent.online.weights()}, {}, None)


def snapshot(training: Training) -> Snapshot:
    agent, memory = training.agent, training.memory
    groups = {
        "target": {} if agent.target is agent.online else agent.target.network.state_dict(),
        training.config.optimizer.kind: optimizer_state(agent),
        "sampler": training.sampler.state(),
        "torch": {"random": torch.get_rng_state()},
    }
    learner = {
        f"{group}/{name}": tensor.to("cpu", memory_format=torch.contiguous_format, copy=True)
        for group, tensors in groups.items()
        for name, tensor in tensors.items()
    }
    state = {
        "updates": training.updates,
        "first_step": training.first_step,
        "moves": list(training.moves),
        "memory": memory.state(),
        "episodes": [_episode_to_json(game.record(training.step)) for game in training.games],
    }
    oldest = {"frames": memory.first_frame(), "transitions": memory.oldest}
    chunks = {
        _chunk_file(name, chunk): chunk
        for name, ring in _rings(training).items()
        for chunk in ring.lend(oldest[name])
    }
    return Snapshot({WEIGHTS: agent.online.weights(), LEARNER: learner}, chunks, state)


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
    training.step = training.first_step = step
    random_state = restore_learner(training, state, files, read)
    if state is None or random_state is None:
        return []
    torch.set_rng_state(random_state)
    training.updates, training.first_step = state["updates"], state["first_step"]
    training.moves = [(action, explored) for action, explored in state["moves"]]
    with computing(training.config):
        return _rebuild_episodes(training, [_episode_from_json(episode) for episode in state["episodes"]])


def restore_learner(
    learner: Learner, state: dict[str, Any] | None, files: Iterable[str], read: Callable[[str], bytes]
) -> Tensor | None:
    """All but the games and the counts. Returns the state of torch's generator, where that was saved."""
    agent = learner.agent
    agent.online.load(safetensors.torch.load(read(WEIGHTS)))
    agent.target.copy_from(agent.online)
    if state is None:
        return None

    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in safetensors.torch.load(read(LEARNER)).items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor
    if "target" in groups and agent.target is not agent.online:
        agent.target.load(groups["target"])
    if moments := groups.get(learner.config.optimizer.kind):
        _restore_optimizer(learner, moments)

    for name, ring in _rings(learner).items():
        for first, file in chunk_files(name, files):
            ring.load(first, read(file))
    learner.memory.restore(state["memory"])
    learner.sampler.restore(groups.get("sampler", {}))
    return groups["torch"]["random"]


def _rebuild_episodes(training: Training, episodes: list[Episode]) -> list[str]:
    notes = []
    for seat, (game, episode) in enumerate(zip(training.games, episodes, strict=True)):
        ended_early = any(outcome.over for outcome in game.play_back(episode))
        if ended_early or not game.repeats(episode):
            training.begin_episode(seat)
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
