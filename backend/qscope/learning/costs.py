"""What a run will take of the machine, worked out before it starts."""

import math

from qscope.envs.world import FrameSpec
from qscope.learning.hardware import memory_device
from qscope.learning.networks.building import Blueprint
from qscope.learning.replay.memory import MemoryLayout
from qscope.schema.config import RunConfig
from qscope.schema.methods import PrioritizedReplay

_PROCESS_BYTES = 400 * 2**20  # Python, torch and an environment, before anything is stored
_CUDA_CONTEXT_BYTES = 700 * 2**20
_EMULATOR_PROCESS_BYTES = 80 * 2**20


def estimate_costs(config: RunConfig, spec: FrameSpec, blueprint: Blueprint) -> tuple[int, int, int]:
    """Estimates of memory, GPU memory and disk, in bytes."""
    layout = MemoryLayout(config, spec)
    replay = layout.bytes + (24 * layout.capacity if isinstance(config.replay, PrioritizedReplay) else 0)
    parameters = blueprint.parameters
    # Two networks with their gradients, the optimiser's averages, and a snapshot's copies of those.
    learner = 4 * (12 * parameters + 4 * config.batch_size * blueprint.values_per_state)
    memory = _PROCESS_BYTES + replay + learner + config.num_envs * 2**21
    memory += int(config.env_processes) * _EMULATOR_PROCESS_BYTES
    gpu_memory = 0
    if config.device.startswith("cuda"):
        gpu_memory = (
            _CUDA_CONTEXT_BYTES + learner + replay * (memory_device(config, layout.bytes).type == "cuda")
        )

    assert config.checkpoint.every
    stored_replay = replay * min(1, config.total_steps / layout.capacity) / (15 if config.atari else 1.5)
    kept_weights = min(64, math.ceil(config.total_steps / config.checkpoint.every)) + 8  # two full states
    history = 2 * config.total_steps + 1000 * config.total_steps // (config.metrics_every or 1)
    return memory, gpu_memory, int(stored_replay + 4 * parameters * kept_weights + history)
