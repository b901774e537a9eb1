import os
import signal
import subprocess
import sys

import psutil
import pytest

from qscope.protocol.workers.events import Ready
from qscope.workers.fork_server import ForkServer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")


def ready_worker(server, imports=()):
    process, pipe = server.start_worker("trainer", imports)
    while not isinstance(pipe.recv(), Ready):
        pass
    return process, pipe


def test_workers_are_apart_and_outlive_their_fork_server(tmp_path):
    (draws := tmp_path / "draws.py").write_text("import numpy; print(numpy.random.random())")
    server = ForkServer()
    (first, _pipe), (second, pipe) = (ready_worker(server, [str(draws)]) for _ in range(2))
    assert first.stderr.readline() != second.stderr.readline()
    os.killpg(first.pid, signal.SIGKILL)
    assert first.wait() == -signal.SIGKILL

    (parent := psutil.Process(second.pid).parent()).kill()
    parent.wait()
    assert pipe.recv()  # its next heartbeat
    third, third_pipe = ready_worker(server)
    for each in (pipe, third_pipe):
        each.close()
    assert third.wait() == 1  # a worker ends when its server is gone
    server.close()


def test_nothing_that_it_imports_asks_cuda_or_starts_a_thread():
    """Neither would survive the fork."""
    code = """
import os, torch
torch.cuda.is_available = torch.cuda.device_count = torch.cuda._lazy_init = None
import qscope.workers.trainer.process, qscope.workers.inference.process
assert len(os.listdir("/proc/self/task")) == 1
"""
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
