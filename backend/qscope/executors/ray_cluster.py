"""Workers on a Ray cluster. An actor holds each one's share of a node, and runs it there as a local worker.

Commands and events travel as the actor's calls, so a node needs neither the server's disk nor its database.
"""

import asyncio
import logging
import socket
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayActorError, RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from qscope.errors import StartupError
from qscope.executors.interface import BUFFERED_EVENTS, Needs, Node, Worker
from qscope.executors.local import LocalWorker
from qscope.executors.shipping import gather_code
from qscope.protocol.workers.events import Heartbeat, Log, Ready, TaskId
from qscope.workers.entry import Role

_POLL_SECONDS = 0.5
_CONNECT_SECONDS = 5
_PLACEMENTS = 3  # Ray goes on choosing a dead node until it has missed enough heartbeats
# Inference workers use no GPU, but must see one to plan for it. Trainers leave them room on each.
_INFERENCE_GPU_SHARE, _MAX_GPU_SHARE = 0.01, 0.95


class NodeReport(NamedTuple):
    events: list[object]
    heartbeat: Heartbeat | None
    task: TaskId | None
    exit_reason: str | None


class Host:
    """The actor. Ray ends it when its server is gone, and its worker exits when their pipe closes."""

    async def start(self, role: Role, imports: list[str], server_version: str) -> tuple[int, str]:
        if (own := version("qscope")) != server_version:
            raise RuntimeError(f"the node has qscope {own}, and the server has {server_version}")
        self._worker = LocalWorker(role, imports)
        return self._worker.pid, ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]

    async def deliver(self, commands: list[object]) -> None:
        for command in commands:
            self._worker.send(command)

    async def collect(self) -> NodeReport:
        events, exit_reason = [], None
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                events = await self._worker.receive()
            exit_reason = None if events else self._worker.exit_reason
        return NodeReport(events, self._worker.take_heartbeat(), self._worker.task, exit_reason)


def _cause(error: BaseException) -> str:
    cause = getattr(error, "cause", None) or getattr(error, "error_msg", None) or error
    lines = str(cause).strip().splitlines() or [type(error).__name__]
    return lines[-1].strip()[:300]


class RayWorker(Worker):
    def __init__(self, make_host: Callable[[], Any], role: Role, imports: list[str]) -> None:
        self._make_host, self._host = make_host, make_host()
        self._node = ""
        self._events: list[object] = []
        self._commands: list[object] = []
        self._has_events, self._has_room, self._has_commands = (asyncio.Event() for _ in range(3))
        self._life = asyncio.create_task(self._live(role, imports))

    @property
    def is_held_up(self) -> bool:
        return not self.is_placed or len(self._events) >= BUFFERED_EVENTS

    async def _place(self, role: Role, imports: list[str], tries_left: int) -> None:
        try:
            self.pid, self._node = await self._host.start.remote(role, imports, version("qscope"))
        except RayActorError:
            if not tries_left:
                raise
            ray.kill(self._host)
            self._host = self._make_host()
            await self._place(role, imports, tries_left - 1)

    async def _live(self, role: Role, imports: list[str]) -> None:
        try:
            await self._place(role, imports, _PLACEMENTS - 1)
            self.is_placed = True
            if role == "trainer":
                self._events.append(Log("info", f"Ray placed the worker on node {self._node}."))
            async with asyncio.TaskGroup() as both_ways:
                both_ways.create_task(self._deliver())
                self.kill(await self._collect())
        except* RayError as errors:
            error = errors.exceptions[0]
            lost = f"was lost on Ray node {self._node} ({type(error).__name__})"
            self.kill(lost if self.is_placed else f"could not start on Ray: {_cause(error)}")

    async def _collect(self) -> str:
        while True:
            while self.is_held_up:
                self._has_room.clear()
                await self._has_room.wait()
            report: NodeReport = await self._host.collect.remote()
            self._heartbeat, self.task = report.heartbeat or self._heartbeat, report.task
            self.ready = self.ready or any(isinstance(event, Ready) for event in report.events)
            self._events += report.events
            self._has_events.set()
            if report.exit_reason:
                return report.exit_reason

    async def _deliver(self) -> None:
        """One call at a time, since an async actor's calls may overtake each other."""
        while await self._has_commands.wait():
            self._has_commands.clear()
            batch, self._commands = self._commands, []
            await self._host.deliver.remote(batch)

    def send(self, command: object) -> None:
        if not self.exit_reason:
            self._commands.append(command)
            self._has_commands.set()

    async def receive(self) -> list[object]:
        while not self._events and not self.exit_reason:
            self._has_events.clear()
            await self._has_events.wait()
        events, self._events = self._events, []
        self._has_room.set()
        return events

    def kill(self, reason: str = "was ended by the server") -> None:
        if self.exit_reason is None:
            self.exit_reason = reason
            self._life.cancel()
            self._commands.clear()
            self._has_events.set()
            ray.kill(self._host)


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    if address != "auto":
        try:
            place = urlsplit(f"//{address}")
            if not (place.hostname and place.port):
                raise ValueError("it should be HOST:PORT, or auto")
            socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
        except (OSError, ValueError) as error:
            raise StartupError(f"cannot reach Ray at {address}: {error}") from None


class RayExecutor:
    def __init__(self, address: str, imports: Sequence[str]) -> None:
        _check_reachable(address)
        with tempfile.TemporaryDirectory() as folder:
            self._imports = gather_code(imports, Path(folder))
            shipped = {"working_dir": folder} if any(Path(folder).iterdir()) else None
            try:
                ray.init(address, runtime_env=shipped, logging_level=logging.WARNING)
            except (ConnectionError, RuntimeError, ValueError, RayError) as error:
                raise StartupError(f"cannot join the Ray cluster at {address}: {error}") from None
        self._hosts: Any = ray.remote(Host)
        self._own_node = ray.get_runtime_context().get_node_id()
        self.nodes: list[Node] = []
        self.survey()

    def survey(self) -> None:
        offers = (node["Resources"] for node in ray.nodes() if node["Alive"])  # type: ignore[no-untyped-call]
        self.nodes = [Node(*(int(offer.get(key, 0)) for key in ("CPU", "memory", "GPU"))) for offer in offers]

    def spawn(self, role: Role, needs: Needs | None = None) -> RayWorker:
        options: dict[str, Any]
        if needs:
            share = min(needs.gpu_share, _MAX_GPU_SHARE)
            options = {"num_cpus": needs.cores, "memory": needs.memory_bytes, "num_gpus": round(share, 3)}
        elif any(node.gpus for node in self.nodes):
            options = {"num_cpus": 0, "num_gpus": _INFERENCE_GPU_SHARE}
        else:  # frames have the shortest way from the server's own node
            nearby = NodeAffinitySchedulingStrategy(self._own_node, soft=True)
            options = {"num_cpus": 0, "scheduling_strategy": nearby}
        return RayWorker(self._hosts.options(**options).remote, role, self._imports)

    def close(self) -> None:
        ray.shutdown()
