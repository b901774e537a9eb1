"""What this machine offers, within the limits of a container and of the process's CPU affinity."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil
import pynvml

from qscope.protocol.rest.plan import Gpu, GpuUse


def _cgroup_folders(controller: str, root: Path) -> Iterator[Path]:
    """The process's cgroups and their ancestors, as a limit on any of them binds. None outside Linux."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # version 2 names none
                mount = root / "sys/fs/cgroup" / (controller if controllers else "")
                group = PurePosixPath(path.lstrip("/"))
                yield from (mount / ancestor for ancestor in (group, *group.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """The contents of some files, or nothing if they are missing or say that there is no limit."""
    try:
        numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for folder in _cgroup_folders("cpu", root):
        if share := _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            quota, period = share
            cores = min(cores, max(1, math.floor(quota / period)))
    return cores


def usable_memory(root: Path = Path("/")) -> int:
    limits = [psutil.virtual_memory().total]
    for folder in _cgroup_folders("memory", root):
        limits += _numbers(folder, "memory.max") or _numbers(folder, "memory.limit_in_bytes")
    return min(limits)


def used_memory() -> int:
    """The machine's; or, under a container's limit, what the server and its workers hold."""
    machine = psutil.virtual_memory()
    if usable_memory() == machine.total:
        return machine.total - machine.available
    server, used = psutil.Process(), 0
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            used += process.memory_info().rss
    return used


_open_driver = cache(pynvml.nvmlInit)


def gpu_use(gpu: Gpu) -> GpuUse:
    """Asks the driver and not CUDA, which would take memory on the GPU."""
    use = GpuUse(**gpu.model_dump())
    with suppress(pynvml.NVMLError):
        _open_driver()
        handle = pynvml.nvmlDeviceGetHandleByUUID(gpu.uuid)
        use.memory_used_bytes = pynvml.nvmlDeviceGetMemoryInfo(handle, pynvml.nvmlMemory_v2).used
        use.busy_percent = pynvml.nvmlDeviceGetUtilizationRates(handle).gpu
    return use
