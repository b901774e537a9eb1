"""Trainers on a cluster. A run stays in the queue until a node has room for it."""

import asyncio
from collections.abc import Collection, Sequence

from qscope.executors.interface import ClusterExecutor, Needs, Worker
from qscope.service.scheduling.queue import Capacity, Reservation
from qscope.service.scheduling.workers import TICK_SECONDS, Workers
from qscope.service.settings import Settings

_TICKS_BETWEEN_SURVEYS = 4


class ClusterWorkers(Workers):
    """There is no warm spare, as nothing can be placed before its needs are known."""

    def __init__(self, executor: ClusterExecutor, settings: Settings) -> None:
        super().__init__(executor, settings)
        self._cluster = executor
        self._reserved: dict[int, Worker] = {}
        self.for_one_run = Capacity(self.capacity.cores, self.capacity.memory_bytes)
        self._measure()

    def _measure(self) -> None:
        """The queue shares out all nodes together, and one run has to fit the largest."""
        nodes = [node for node in self._cluster.nodes if node.cores]
        if not nodes:
            return
        self.for_one_run.cores = max(node.cores for node in nodes)
        self.for_one_run.memory_bytes = max(node.memory_bytes for node in nodes)
        self.capacity.cores = self._settings.cores or sum(node.cores for node in nodes)
        self.capacity.memory_bytes = self._settings.memory or sum(node.memory_bytes for node in nodes)
        # Each trainer sees its own GPU as cuda:0, so the queue counts them all as one.
        gpus = sum(node.gpus for node in nodes)
        self.capacity.gpus = [
            gpu.model_copy(update={"memory_bytes": gpu.memory_bytes * gpus})
            for gpu in self.for_one_run.gpus[:1]
        ]

    def _needs_of(self, reservation: Reservation) -> Needs:
        cores = min(reservation.cores, self.for_one_run.cores)
        if gpu_bytes := self.for_one_run.gpu_memory(reservation.device):
            return Needs(cores, reservation.memory_bytes, reservation.gpu_memory_bytes / gpu_bytes)
        return Needs(cores, reservation.memory_bytes, float(reservation.device.startswith("cuda")))

    def reserve(self, reservations: Sequence[Reservation], started: Collection[int]) -> list[Reservation]:
        wanted = {*started, *(each.run_id for each in reservations)}
        for run_id in self._reserved.keys() - wanted:
            self._reserved.pop(run_id).kill()
        for reservation in reservations:
            if reservation.run_id not in self._reserved:
                self._reserved[reservation.run_id] = self.spawn("trainer", self._needs_of(reservation))
        return [each for each in reservations if _is_placed_or_failed(self._reserved[each.run_id])]

    def take_trainer(self, run_id: int) -> Worker:
        return self._reserved.pop(run_id)

    async def keep_ready(self) -> None:
        while True:
            for _ in range(_TICKS_BETWEEN_SURVEYS):
                await asyncio.sleep(TICK_SECONDS)
                if any(map(_is_placed_or_failed, self._reserved.values())):
                    self.on_room()
            before = self._cluster.nodes
            await asyncio.to_thread(self._cluster.survey)
            self._measure()
            if self._cluster.nodes != before:
                self.on_room()


def _is_placed_or_failed(worker: Worker) -> bool:
    """A worker that could not start is handed to its run too, so that the run reports why."""
    return worker.is_placed or worker.exit_reason is not None
