import os
import subprocess
import sys

import psutil
import pytest

from qscope.protocol.rest.plan import Gpu
from qscope.service.scheduling.machine import gpu_use, usable_cores, usable_memory

VERSION_2 = {
    "proc/self/cgroup": "0::/jobs/mine\n",
    "sys/fs/cgroup/jobs/mine/cpu.max": "max 100000\n",
    "sys/fs/cgroup/jobs/mine/memory.max": "max\n",
    "sys/fs/cgroup/jobs/cpu.max": "150000 100000\n",
    "sys/fs/cgroup/jobs/memory.max": "1000000\n",
}
# Inside a container, the group's own folder is mounted as the root.
VERSION_1 = {
    "proc/self/cgroup": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n",
    "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "50000\n",
    "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["v1", "v2"])
def test_a_containers_limits_bind(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (usable_cores(tmp_path), usable_memory(tmp_path)) == (1, 1_000_000)


def test_without_cgroups_the_whole_machine_counts(tmp_path):
    assert usable_memory(tmp_path) == psutil.virtual_memory().total


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system has no CPU affinity")
def test_affinity_binds():
    code = (
        "import os; from qscope.service.scheduling.machine import usable_cores;"
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(usable_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1"


def test_a_gpu_that_the_driver_does_not_know_has_no_use_to_show():
    use = gpu_use(Gpu(device="cuda:0", name="On another machine", memory_bytes=8, uuid="GPU-0"))
    assert (use.name, use.busy_percent, use.memory_used_bytes) == ("On another machine", None, None)
