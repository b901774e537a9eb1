"""What the service needs from a place that runs workers."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol, runtime_checkable

from qscope.protocol.workers.events import Heartbeat, TaskId
from qscope.workers.entry import Role

BUFFERED_EVENTS = 8  # each may be a blob of a few MB


class Needs(NamedTuple):
    cores: int
    memory_bytes: int
    gpu_share: float  # of one GPU


class Node(NamedTuple):
    cores: int
    memory_bytes: int
    gpus: int


class Worker(ABC):
    """A trainer or an inference worker. It runs until it exits, is killed, or its server is gone."""

    pid = 0
    is_placed = False  # a machine has been found for it
    ready = False  # it has finished its imports
    has_hung = False  # it was killed for making no progress for the whole of the stall timeout
    exit_reason: str | None = None  # completes "the worker …", as in "was killed by SIGKILL"
    task: TaskId | None = None  # what an inference worker is working on, or was when it ended
    _heartbeat: Heartbeat | None = None

    def take_heartbeat(self) -> Heartbeat | None:
        """The newest heartbeat since the last call."""
        heartbeat, self._heartbeat = self._heartbeat, None
        return heartbeat

    @property
    @abstractmethod
    def is_held_up(self) -> bool:
        """Whether it is waiting for a machine, or for the server to take its earlier events."""

    @abstractmethod
    def send(self, command: object) -> None:
        """It never waits. Commands go in order, and those to a worker that has ended are dropped."""

    @abstractmethod
    async def receive(self) -> list[object]:
        """The events that have arrived, except heartbeats; an empty list once it has ended.

        Only a few are buffered, so a slow receiver slows the worker and memory stays flat.
        """

    @abstractmethod
    def kill(self, reason: str = "was ended by the server") -> None:
        """End it now. Harmless if it has ended."""


class Executor(Protocol):
    def spawn(self, role: Role, needs: Needs | None = None) -> Worker: ...

    def close(self) -> None:
        """Wait until the workers, which have all been killed, are gone. It blocks."""


@runtime_checkable
class ClusterExecutor(Executor, Protocol):
    """One that chooses a machine by a worker's needs."""

    nodes: list[Node]

    def survey(self) -> None:
        """Bring `nodes` up to date. It blocks."""
