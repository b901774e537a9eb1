"""Workers as child processes of the server."""

import asyncio
import multiprocessing
import signal
import threading
from collections.abc import Awaitable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from qscope.executors.interface import BUFFERED_EVENTS, Needs, Role
from qscope.schema.events import Heartbeat, Ready
from qscope.workers import entry

_EXIT_PATIENCE_SECONDS = 2


def _describe_exit(code: int | None) -> str:
    if code is None or code >= 0:
        return f"exited with code {code}"
    name = next((member.name for member in signal.Signals if member == -code), f"signal {-code}")
    return f"was killed by {name}" + (", perhaps for lack of memory" if name == "SIGKILL" else "")


class LocalWorker:
    """Pipes block, and on Windows the event loop cannot watch them, so each direction has a thread."""

    def __init__(self, role: Role, imports: Sequence[str]) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=entry.main, args=(far_end, role, list(imports)), name=role)
        self._process.start()
        far_end.close()
        self.pid = self._process.pid or 0
        self.is_placed = True
        self.ready = False
        self.fate: str | None = None
        self.is_held_up = False
        self._heartbeat: Heartbeat | None = None
        self._loop = asyncio.get_running_loop()
        self._events: list[object] = []
        self._arrived = asyncio.Event()
        self._room = threading.Semaphore(BUFFERED_EVENTS)
        self._killed = False
        self.is_gone = False
        self._sender = ThreadPoolExecutor(1, f"{role}-send")
        self._reader = threading.Thread(target=self._read, name=f"{role}-receive", daemon=True)
        self._reader.start()

    def _read(self) -> None:
        try:
            while not self._killed:
                event = self._pipe.recv()
                if isinstance(event, Heartbeat):
                    self._heartbeat = event
                    continue
                self.ready = self.ready or isinstance(event, Ready)
                self.is_held_up = True
                self._room.acquire()
                self.is_held_up = False
                self._loop.call_soon_threadsafe(self._deliver, event)
        except (EOFError, OSError):
            self._process.join(_EXIT_PATIENCE_SECONDS)
        finally:
            self._process.kill()
            self._process.join()
            self.fate = self.fate or _describe_exit(self._process.exitcode)
            with suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._finish)

    def _deliver(self, event: object) -> None:
        self._events.append(event)
        self._arrived.set()

    def _finish(self) -> None:
        self.is_gone = True
        self._arrived.set()
        self._sender.submit(self._pipe.close)
        self._sender.shutdown(wait=False)

    def take_heartbeat(self) -> Heartbeat | None:
        heartbeat, self._heartbeat = self._heartbeat, None
        return heartbeat

    def _write(self, command: object) -> None:
        with suppress(OSError):  # the reader reports its end
            self._pipe.send(command)

    def send(self, command: object) -> Awaitable[None]:
        if not self.is_gone:
            return self._loop.run_in_executor(self._sender, self._write, command)
        dropped = self._loop.create_future()
        dropped.set_result(None)
        return dropped

    async def receive(self) -> list[object]:
        while not self._events and not self.is_gone:
            self._arrived.clear()
            await self._arrived.wait()
        events, self._events = self._events, []
        if events:
            self._room.release(len(events))
        return events

    def kill(self, fate: str = "was ended by the server") -> None:
        if self.fate is None:
            self.fate, self._killed = fate, True
            self._process.kill()
            self._room.release()

    def join(self) -> None:
        self._reader.join(_EXIT_PATIENCE_SECONDS)


class LocalExecutor:
    def __init__(self, imports: Sequence[str]) -> None:
        self._imports = imports
        self._workers: list[LocalWorker] = []

    def spawn(self, role: Role, needs: Needs | None = None) -> LocalWorker:
        worker = LocalWorker(role, self._imports)
        self._workers = [*(other for other in self._workers if not other.is_gone), worker]
        return worker

    def close(self) -> None:
        for worker in self._workers:
            worker.join()
