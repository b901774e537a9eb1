"""Workers as child processes of the server."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from qscope.executors.interface import BUFFERED_EVENTS, Needs, Worker
from qscope.protocol.workers.events import Crashed, Ended, Heartbeat, Ready
from qscope.workers.entry import Role, start_worker
from qscope.workers.fork_server import ForkedProcess, ForkServer
from qscope.workers.output import OutputParser

_EXIT_TIMEOUT_SECONDS = 2
_OUTPUT_PAUSE_SECONDS = 0.01  # so that endless printing is read in large pieces
_OUTPUT_BYTES = 2**16


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    name = next((member.name for member in signal.Signals if member == -code), f"signal {-code}")
    return f"was killed by {name}" + (", perhaps for lack of memory" if name == "SIGKILL" else "")


class LocalWorker(Worker):
    """Pipes block, and on Windows the event loop cannot watch them, so each has a thread."""

    def __init__(self, role: Role, imports: Sequence[str], fork_server: ForkServer | None = None) -> None:
        self._process: subprocess.Popen[bytes] | ForkedProcess
        self._process, self._pipe = (fork_server.start_worker if fork_server else start_worker)(role, imports)
        self.pid = 0 if fork_server else self._process.pid
        self.is_placed = True
        self.is_gone = False
        self._loop = asyncio.get_running_loop()
        self._events: list[object] = []
        self._arrived = asyncio.Event()
        self._room = threading.Condition()
        self._untaken = 0
        self._sender = ThreadPoolExecutor(1, f"{role}-send")
        self._output_reader = threading.Thread(target=self._read_output, name=f"{role}-output", daemon=True)
        self._reader = threading.Thread(target=self._read, name=f"{role}-receive", daemon=True)
        self._output_reader.start()
        self._reader.start()

    @property
    def is_held_up(self) -> bool:
        return self._untaken >= BUFFERED_EVENTS

    def _read(self) -> None:
        last = None
        try:
            self.pid = self._process.pid
            while self.exit_reason is None and last is None:
                match event := self._pipe.recv():
                    case Heartbeat():
                        self._heartbeat = event
                    case Ended() | Crashed():
                        last = event  # it must not overtake what was printed before it
                    case _:
                        self.ready = self.ready or isinstance(event, Ready)
                        self._hand_over(event)
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_TIMEOUT_SECONDS)
        finally:
            self._kill_group()
            code = self._process.wait()
            self._output_reader.join(_EXIT_TIMEOUT_SECONDS)
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._finish, last, _describe_exit(code))

    def _read_output(self) -> None:
        assert self._process.stderr
        parser = OutputParser()
        with self._process.stderr as stream:
            while True:
                data = os.read(stream.fileno(), _OUTPUT_BYTES)
                output = parser.feed(data or b"\n")
                self.task = parser.task
                for printed in output:
                    self._hand_over(printed)
                if not data:
                    return
                time.sleep(_OUTPUT_PAUSE_SECONDS)

    def _hand_over(self, event: object) -> None:
        with self._room:
            self._room.wait_for(lambda: self.exit_reason or not self.is_held_up)
            self._untaken += 1
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._deliver, event)

    def _deliver(self, event: object) -> None:
        self._events.append(event)
        self._arrived.set()

    def _finish(self, last: Ended | Crashed | None, exit_reason: str) -> None:
        self._events += [last] if last else []
        self.exit_reason, self.is_gone = self.exit_reason or exit_reason, True
        self._make_room(0)
        self._arrived.set()
        self._sender.submit(self._pipe.close)
        self._sender.shutdown(wait=False)

    def _make_room(self, taken: int) -> None:
        with self._room:
            self._untaken -= taken
            self._room.notify_all()

    def _kill_group(self) -> None:
        """Also kills the worker's emulators, and any simulator that an environment started."""
        if sys.platform == "win32":
            self._process.kill()
        elif self.pid:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the second for a zombie
                os.killpg(self.pid, signal.SIGKILL)

    def _write(self, command: object) -> None:
        with suppress(OSError):  # the reader reports its end
            self._pipe.send(command)

    def send(self, command: object) -> None:
        if not self.is_gone:
            self._loop.run_in_executor(self._sender, self._write, command)

    async def receive(self) -> list[object]:
        while not self._events and not self.is_gone:
            self._arrived.clear()
            await self._arrived.wait()
        events, self._events = self._events, []
        self._make_room(len(events))
        return events

    def kill(self, reason: str = "was ended by the server") -> None:
        if self.exit_reason is None:
            self.exit_reason = reason
            self._kill_group()
            self._make_room(0)

    def join(self) -> None:
        self._reader.join(_EXIT_TIMEOUT_SECONDS)


class LocalExecutor:
    def __init__(self, imports: Sequence[str]) -> None:
        self._imports = imports
        self._fork_server = ForkServer() if sys.platform == "linux" else None
        self._workers: list[LocalWorker] = []

    def spawn(self, role: Role, needs: Needs | None = None) -> LocalWorker:
        worker = LocalWorker(role, self._imports, self._fork_server)
        self._workers = [*(other for other in self._workers if not other.is_gone), worker]
        return worker

    def close(self) -> None:
        for worker in self._workers:
            worker.join()
        if self._fork_server:
            self._fork_server.close()
