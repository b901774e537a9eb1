"""What this machine has, and how a run uses it."""

import platform
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pynvml
import torch
from threadpoolctl import ThreadpoolController

from qscope.config.networks import CnnNetwork
from qscope.config.run import RunConfig
from qscope.errors import refuse
from qscope.protocol.rest.plan import Gpu

_GPU_SHARE_FOR_REPLAY = 0.6
_PARAMETERS_WORTH_THREADS = 1_000_000
_MOST_AUTO_THREADS = 8
_SECONDS_WORTH_A_PROCESS = 0.001  # for one step of an environment
_EMULATORS_PER_PROCESS = 4


def _count_gpus() -> int:
    """`device_count` alone also counts a GPU whose driver is too old to use."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def _has_kernels_for(index: int) -> bool:
    """Machine code (sm_86) runs on newer GPUs of its major version; PTX (compute_86), on any newer GPU."""
    built_for = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    gpu = torch.cuda.get_device_capability(index)
    return not built_for or any(  # a ROCm build names none of these
        (int(major), int(minor)) <= gpu and (kind == "compute" or int(major) == gpu[0])
        for kind, major, minor in built_for
    )


def _usable_gpus() -> list[int]:
    return list(filter(_has_kernels_for, range(_count_gpus())))


def list_gpus() -> list[Gpu]:
    found = {index: torch.cuda.get_device_properties(index) for index in _usable_gpus()}
    return [
        Gpu(device=f"cuda:{index}", name=gpu.name, memory_bytes=gpu.total_memory, uuid=f"GPU-{gpu.uuid}")
        for index, gpu in found.items()
    ]


def explain_unusable_gpu(index: int = 0) -> str | None:
    """Why PyTorch cannot use an NVIDIA GPU that this machine has. None if it can, or there is none."""
    build, remedy = f"PyTorch {torch.__version__}", "see https://pytorch.org/get-started for a build that can"
    if index in _usable_gpus():
        return None
    if index < _count_gpus():
        name, (major, minor) = torch.cuda.get_device_name(index), torch.cuda.get_device_capability(index)
        return f"{build} cannot use the {name}: it has no kernels for capability {major}.{minor}; {remedy}"
    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        name = pynvml.nvmlDeviceGetName(pynvml.nvmlDeviceGetHandleByIndex(index))
        if torch.version.cuda is None:
            return f"{build} cannot use the {name}: it is built for the CPU alone; {remedy}"
        return (
            f"{build} cannot use the {name}: the driver is too old for CUDA {torch.version.cuda}, "
            "or CUDA_VISIBLE_DEVICES hides it"
        )
    return None


def resolve_device(wanted: str) -> str:
    usable = [] if wanted in ("cpu", "mps") else _usable_gpus()
    if wanted in ("auto", "cuda") and usable:
        return f"cuda:{usable[0]}"
    if wanted == "mps" and not torch.backends.mps.is_available():
        raise refuse("device", "this machine has no Apple GPU; use cpu or auto")
    if wanted.startswith("cuda"):
        index = int(wanted.partition(":")[2] or 0)
        if index not in usable:
            absent = f"{wanted} is not here: PyTorch sees {_count_gpus()} CUDA devices"
            raise refuse("device", f"{explain_unusable_gpu(index) or absent}; use cpu or auto")
        return f"cuda:{index}"
    return "cpu" if wanted == "auto" else wanted


def resolve_hardware(
    config: RunConfig, parameters: int, cores: int, seconds_per_step: float = 0
) -> RunConfig:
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
        if seconds_per_step > _SECONDS_WORTH_A_PROCESS and min(cores, config.num_envs) > 1:
            processes = min(cores, config.num_envs)  # the trainer mostly waits, and needs no core of its own
    elif processes > config.num_envs:
        raise refuse("env_processes", f"cannot be more than num_envs, which is {config.num_envs}")
    settled = {"device": device, "precision": precision, "threads": threads, "env_processes": processes}
    return config.model_copy(update=settled)


def _has_bfloat16(device: str) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    if device.startswith("cuda"):
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def replay_device(config: RunConfig, replay_bytes: int) -> torch.device:
    """The replay lives on the GPU when it fits there with room to spare."""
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
    on_gpu = any(words in str(error) for words in ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED"))
    if not on_gpu and not isinstance(error, MemoryError) and "can't allocate memory" not in str(error):
        return None
    sizes = f"replay.capacity, batch_size (now {config.batch_size:,}) or the network's size"
    if on_gpu and config.device != "cpu":
        return f"{config.device} ran out of memory. Free the GPU, set device to cpu, or lower {sizes}."
    return f"The machine ran out of memory. Close other programs, or lower {sizes}."


_Setting = tuple[
    Callable[[], Any], Callable[[Any], object], object
]  # a getter, a setter, and the value to set


def _attribute(owner: object, name: str, wanted: object) -> _Setting:
    return partial(getattr, owner, name), partial(setattr, owner, name), wanted


class computing:
    """The process-wide settings that a run's arithmetic depends on. They are put back on the way out.

    Making one takes a while, and entering it again is quick enough to do at every step.
    """

    def __init__(self, config: RunConfig, threads: int | None = None) -> None:
        backends, device = torch.backends, torch.device(config.device)
        blas = ThreadpoolController().select(user_api="blas").lib_controllers
        self._settings: list[_Setting] = [
            (torch.get_num_threads, torch.set_num_threads, threads or config.threads),
            *((library.get_num_threads, library.set_num_threads, 1) for library in blas),
        ]
        on: Any = backends.mkldnn
        operations = [on.conv, on.rnn, on.matmul]
        if device.type == "cuda":
            on = backends.cudnn
            operations = [on.conv, on.rnn, backends.cuda.matmul]
            self._settings += [
                (torch.cuda.current_device, torch.cuda.set_device, device.index),
                _attribute(on, "enabled", True),
                _attribute(on, "benchmark", False),  # it would choose kernels by the clock
            ]
        # float32 means float32. Operations that have no precision of their own follow the first of these.
        self._settings += [_attribute(each, "fp32_precision", "ieee") for each in (backends, *operations)]

    def __enter__(self) -> None:
        self._to_restore = []
        for read, write, wanted in self._settings:
            if (before := read()) != wanted:
                write(wanted)
                self._to_restore.append((write, before))
        # The optimiser's averages for dead units decay into subnormals, which many processors crawl through.
        torch.set_flush_denormal(True)
        self._numpy_errors = np.errstate(all="ignore")  # divergence is reported once, not by every product
        self._numpy_errors.__enter__()

    def __exit__(self, *_error: object) -> None:
        self._numpy_errors.__exit__(None, None, None)
        torch.set_flush_denormal(False)
        for write, before in reversed(self._to_restore):
            write(before)
