"""Starts workers by forking a process that has imported torch already, which saves each of them seconds.

Only on Linux: Windows has no fork, and macOS's own libraries do not survive one. CUDA does not either,
so nothing that the fork server imports may touch the GPU.
"""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import get_args

from qscope.child_process import Pipe, connect_to_parent, start_child
from qscope.workers.entry import ENVIRONMENT, Role, run_worker


class ForkedProcess:
    """What a worker's handle needs of a `Popen`. The fork server writes its pid, and later its exit code."""

    def __init__(self, status: int, output: int) -> None:
        self._status, self.stderr = os.fdopen(status, "rb", buffering=0), os.fdopen(output, "rb")
        self._code: int | None = None

    @cached_property
    def pid(self) -> int:
        """Waits until the fork server is up. It is 0 if that died first."""
        return int(self._status.readline() or 0)

    def wait(self, timeout: float | None = None) -> int:
        if not self.pid:
            return -signal.SIGKILL
        if self._code is None:
            poller = select.poll()
            poller.register(self._status, select.POLLIN)
            if timeout is not None and not poller.poll(1000 * timeout):
                raise subprocess.TimeoutExpired("worker", timeout)
            with self._status:
                self._code = int(self._status.readline() or -signal.SIGKILL)
        return self._code


class ForkServer:
    def __init__(self) -> None:
        self._launch()

    def _launch(self) -> None:
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._process, pipe = start_child(
                __name__, env=os.environ | ENVIRONMENT, process_group=0, pass_fds=[theirs.fileno()]
            )
            pipe.send((theirs.fileno(), sys.path))
            pipe.close()

    def start_worker(self, role: Role, imports: Sequence[str]) -> tuple[ForkedProcess, Pipe]:
        """As `entry.start_worker`. It never waits, even while the fork server is still importing."""
        if self._process.poll() is not None:
            self.close()
            self._launch()
        commands, events, output, status = (os.pipe() for _ in range(4))
        theirs = [commands[0], events[1], output[1], status[1]]
        pipe = Pipe(os.fdopen(events[0], "rb"), os.fdopen(commands[1], "wb"))
        with suppress(OSError):  # its reader reports its end
            socket.send_fds(self._socket, [b"fork"], theirs)
            pipe.send((role, list(imports), sys.path))
        for descriptor in theirs:
            os.close(descriptor)
        return ForkedProcess(status[0], output[0]), pipe

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()


def _serve() -> None:
    descriptor, sys.path[:] = connect_to_parent().recv()
    requests = socket.socket(fileno=descriptor)
    gc.disable()
    with suppress(Exception):  # each worker then meets the same error, and reports it
        for role in get_args(Role):
            import_module(f"qscope.workers.{role}.process")
    gc.freeze()
    gc.enable()

    status_of: dict[int, int] = {}

    def report(descriptor: int, number: int) -> None:
        with suppress(OSError):
            os.write(descriptor, b"%d\n" % number)

    def reap(*_: object) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if status := status_of.pop(ended[0], None):
                    report(status, os.waitstatus_to_exitcode(ended[1]))
                    os.close(status)

    signal.signal(signal.SIGCHLD, reap)
    while descriptors := socket.recv_fds(requests, 16, 4)[1]:
        *streams, status = descriptors
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # until the child is listed
        if not (pid := os.fork()):
            requests.close()
            _become_worker(streams, [*descriptors, *status_of.values()])
        with suppress(OSError):
            os.setpgid(pid, pid)  # before the server can try to kill that group
        status_of[pid] = status
        report(status, pid)
        for stream in streams:
            os.close(stream)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    os._exit(0)


def _become_worker(streams: list[int], inherited: list[int]) -> None:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        for descriptor in inherited:
            os.close(descriptor)
        import_module("numpy.random").seed()  # or all workers would share its global stream
        run_worker()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
