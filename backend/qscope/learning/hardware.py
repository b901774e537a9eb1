"""What this machine has, and how a run uses it."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from qscope.schema.config import RunConfig
from qscope.schema.networks import CnnNetwork
from qscope.schema.plan import Gpu
from qscope.schema.problems import refuse

_GPU_SHARE_FOR_REPLAY = 0.6
_PARAMETERS_WORTH_THREADS = 1_000_000
_MOST_AUTO_THREADS = 8
_EMULATORS_PER_PROCESS = 4


def _count_cards() -> int:
    """`device_count` alone also counts a card whose driver is too old to use."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def list_gpus() -> list[Gpu]:
    cards = map(torch.cuda.get_device_properties, range(_count_cards()))
    return [
        Gpu(device=f"cuda:{index}", name=card.name, memory_bytes=card.total_memory, uuid=f"GPU-{card.uuid}")
        for index, card in enumerate(cards)
    ]


def resolve_device(wanted: str) -> str:
    cards = _count_cards()
    if wanted == "auto":
        return "cuda:0" if cards else "cpu"
    if wanted == "mps" and not torch.backends.mps.is_available():
        raise refuse("device", "this machine has no Apple GPU; use cpu or auto")
    if wanted.startswith("cuda"):
        index = int(wanted.partition(":")[2] or 0)
        if index >= cards:
            raise refuse(
                "device", f"{wanted} is not here: PyTorch sees {cards} CUDA devices; use cpu or auto"
            )
        return f"cuda:{index}"
    return wanted


def resolve_hardware(config: RunConfig, parameters: int, cores: int) -> RunConfig:
    """Settle the `auto` values, once: from the config and the machine, but never from its load."""
    device, is_cnn = resolve_device(config.device), isinstance(config.network, CnnNetwork)
    precision, threads, processes = config.precision, config.threads, config.env_processes
    if precision == "auto":
        precision = "bfloat16" if is_cnn and _has_bfloat16(device) else "float32"
    elif precision == "bfloat16" and not is_cnn:
        raise refuse("precision", "bfloat16 applies only to a CNN; use auto or float32")
    if threads == "auto":
        worth_threads = is_cnn and device == "cpu" and parameters >= _PARAMETERS_WORTH_THREADS
        threads = min(cores, _MOST_AUTO_THREADS) if worth_threads else 1
    if processes == "auto":
        most = config.num_envs // _EMULATORS_PER_PROCESS if config.atari else 0
        processes = max(0, min(cores - threads, most))
    elif processes and not config.atari:
        raise refuse("env_processes", "applies only to Atari games; use auto or 0")
    elif processes > config.num_envs:
        raise refuse("env_processes", f"cannot be more than num_envs, which is {config.num_envs}")
    settled = {"device": device, "precision": precision, "threads": threads, "env_processes": processes}
    return config.model_copy(update=settled)


def _has_bfloat16(device: str) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.startswith("cuda"):
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def memory_device(config: RunConfig, replay_bytes: int) -> torch.device:
    """The replay lives on the card when it fits there with room to spare."""
    if config.device.startswith("cuda"):
        total = torch.cuda.get_device_properties(config.device).total_memory
        if replay_bytes <= _GPU_SHARE_FOR_REPLAY * total:
            return torch.device(config.device)
    return torch.device("cpu")


def describe_hardware(config: RunConfig) -> str:
    cpu = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
    text = f"{cpu} ({torch.backends.cpu.get_cpu_capability()})"
    return (
        f"{torch.cuda.get_device_name(config.device)}, {text}" if config.device.startswith("cuda") else text
    )


def explain_out_of_memory(config: RunConfig, error: Exception) -> str | None:
    """What to change, if that is what the error says. Each library has its own words for it."""
    on_card = any(words in str(error) for words in ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"))
    if not on_card and not isinstance(error, MemoryError) and "can't allocate memory" not in str(error):
        return None
    sizes = f"replay.capacity, batch_size (now {config.batch_size:,}) or the network's size"
    if on_card and config.device != "cpu":
        return f"{config.device} ran out of memory. Free the card, set device to cpu, or lower {sizes}."
    return f"The machine ran out of memory. Close other programs, or lower {sizes}."


@contextmanager
def computing(config: RunConfig) -> Iterator[None]:
    """The settings that a run's arithmetic depends on, put back afterwards."""
    assert isinstance(config.threads, int)
    threads_before = torch.get_num_threads()
    torch.set_num_threads(config.threads)
    # The optimiser's averages for dead units decay into subnormals, which many processors crawl through.
    torch.set_flush_denormal(True)
    card = torch.device(config.device).index if config.device.startswith("cuda") else -1
    try:
        with (
            threadpool_limits(1, "blas"),
            torch.cuda.device(card),
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),  # float32 means float32
            np.errstate(all="ignore"),  # divergence is reported once, and not by every product
        ):
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)
