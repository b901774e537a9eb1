"""What a run will take of the machine, worked out before it starts."""

import math

from qscope.config.methods import PrioritizedReplay
from qscope.config.run import RunConfig
from qscope.envs.base import ObservationSpec
from qscope.learning.hardware import replay_device
from qscope.learning.networks.building import Blueprint
from qscope.learning.replay.buffer import BufferLayout
from qscope.protocol.rest.plan import CostPart, Costs

_PROCESS_BYTES = 400 * 2**20  # Python, torch and an environment, before anything is stored
_CUDA_CONTEXT_BYTES = 700 * 2**20
_EMULATOR_PROCESS_BYTES = 80 * 2**20


def estimate_costs(config: RunConfig, spec: ObservationSpec, blueprint: Blueprint) -> Costs:
    layout = BufferLayout(config, spec)
    replay = layout.bytes + (24 * layout.capacity if isinstance(config.replay, PrioritizedReplay) else 0)
    learner: dict[CostPart, int] = {
        # Two networks with their gradients, the optimiser's averages, and a snapshot's copies of those.
        "network": 4 * 12 * blueprint.parameters,
        "batch": 4 * 4 * config.batch_size * blueprint.values_per_state,
    }
    environments = config.num_envs * 2**21 + int(config.env_processes) * _EMULATOR_PROCESS_BYTES
    memory = learner | {"libraries": _PROCESS_BYTES, "replay": replay, "environments": environments}
    gpu_memory: dict[CostPart, int] = {}
    if config.device.startswith("cuda"):
        on_gpu = replay_device(config, layout.bytes).type == "cuda"
        gpu_memory = learner | {"libraries": _CUDA_CONTEXT_BYTES, "replay": replay * on_gpu}

    assert config.checkpoint.every
    stored_replay = replay * min(1, config.total_steps / layout.capacity) / (15 if config.atari else 1.5)
    kept_weights = min(64, math.ceil(config.total_steps / config.checkpoint.every)) + 8  # two full states
    disk: dict[CostPart, int] = {
        "replay": int(stored_replay),
        "checkpoints": 4 * blueprint.parameters * kept_weights,
        "metrics": 1000 * config.total_steps // (config.metrics_every or 1),
        "episodes": 2 * config.total_steps,
    }
    return Costs(memory=memory, gpu_memory=gpu_memory, disk=disk)
