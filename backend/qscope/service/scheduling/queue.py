"""Who gets the machine: which queued runs may start, and which plans could never fit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from qscope.config.run import RunConfig
from qscope.errors import in_bytes, refuse
from qscope.protocol.rest.plan import CostPart, Gpu, Plan
from qscope.store.models import RunRow


@dataclass
class Capacity:
    cores: int
    memory_bytes: int
    gpus: list[Gpu] = field(default_factory=list)

    def gpu_memory(self, device: str) -> int | None:
        return next((gpu.memory_bytes for gpu in self.gpus if gpu.device == device), None)


@dataclass(frozen=True)
class Reservation:
    """What a run takes while it trains."""

    run_id: int
    cores: int
    memory_bytes: int
    device: str
    gpu_memory_bytes: int
    waits_for_cores: bool  # an experiment's runs do; a single run starts at once, as someone is watching
    in_lesson: bool = False

    @classmethod
    def of(cls, run: RunRow, in_lesson: bool) -> "Reservation":
        threads, helpers = run.config.threads, run.config.env_processes
        cores = (1 if threads == "auto" else threads) + (0 if helpers == "auto" else helpers)
        waits = run.experiment_id is not None
        return cls(run.id, cores, run.memory_bytes, run.config.device, run.gpu_memory_bytes, waits, in_lesson)


def describe_node_for(reservation: Reservation) -> str:
    gpu = f", {in_bytes(reservation.gpu_memory_bytes)} on a GPU" if reservation.gpu_memory_bytes else ""
    cores = f"{reservation.cores} free core{'s' * (reservation.cores > 1)}"
    return f"a node with {cores}{gpu} and {in_bytes(reservation.memory_bytes)}"


def _shortage(reservation: Reservation, active: Sequence[Reservation], capacity: Capacity) -> str | None:
    if not active:
        return None  # waiting would free nothing
    if reservation.memory_bytes + sum(other.memory_bytes for other in active) > capacity.memory_bytes:
        return f"{in_bytes(reservation.memory_bytes)} of memory"
    on_gpu = sum(other.gpu_memory_bytes for other in active if other.device == reservation.device)
    if on_gpu and on_gpu + reservation.gpu_memory_bytes > (capacity.gpu_memory(reservation.device) or 0):
        return f"{in_bytes(reservation.gpu_memory_bytes)} of memory on {reservation.device}"
    # A lesson keeps one run going, or it would sit behind an agent that trains all through the lecture.
    can_wait = (
        any(other.in_lesson for other in active) if reservation.in_lesson else reservation.waits_for_cores
    )
    if can_wait and reservation.cores + sum(other.cores for other in active) > capacity.cores:
        return "a free core" if reservation.cores == 1 else f"{reservation.cores} free cores"
    return None


def admit(
    queued: Iterable[Reservation], active: Iterable[Reservation], capacity: Capacity
) -> tuple[list[Reservation], dict[int, str]]:
    """The runs to start now, and what each of the others waits for, both in the order of the queue.

    An experiment's run never overtakes one that waits, so small runs cannot starve a large one.
    """
    taken, admitted = list(active), []
    waiting: dict[int, str] = {}
    for reservation in queued:
        if waiting and reservation.waits_for_cores:
            waiting[reservation.run_id] = "its turn"
        elif reason := _shortage(reservation, taken, capacity):
            waiting[reservation.run_id] = reason
        else:
            taken.append(reservation)
            admitted.append(reservation)
    return admitted, waiting


# For each part of a run's costs: the setting at fault, what the part is, and how to shrink it.
_REMEDIES: dict[CostPart, tuple[str, str, str]] = {
    "libraries": ("device", "PyTorch itself", "use another device or machine"),
    "replay": ("replay.capacity", "the replay", "choose a smaller replay.capacity"),
    "network": ("network", "the network", "choose a smaller network"),
    "batch": ("batch_size", "a batch passing through the network", "choose a smaller batch_size or network"),
    "environments": ("num_envs", "the environments", "choose a smaller num_envs or env_processes"),
    "checkpoints": (
        "checkpoint.every",
        "saved weights",
        "raise checkpoint.every, or choose a smaller network",
    ),
    "metrics": ("metrics_every", "metrics", "raise metrics_every, or lower total_steps"),
    "episodes": ("total_steps", "recorded episodes", "lower total_steps"),
}


def _blame(parts: dict[CostPart, int], available: int, config: RunConfig) -> tuple[str, str]:
    """The setting behind the largest part that can be shrunk, and what to say of it."""
    is_hopeless = parts.get("libraries", 0) >= available
    part = max(parts, key=lambda part: ((part == "libraries") == is_hopeless, parts[part]))
    has_one_batch = part == "replay" and config.replay.kind == "none"
    setting, name, remedy = _REMEDIES["batch" if has_one_batch else part]
    return setting, f"{in_bytes(parts[part])} goes to {name}: {remedy}"


def refuse_if_too_large(plan: Plan, capacity: Capacity, disk_free_bytes: int | None) -> None:
    device = plan.config.device
    demands = [
        ("memory", plan.costs.memory, capacity.memory_bytes),
        (f"memory on {device}", plan.costs.gpu_memory, capacity.gpu_memory(device)),
        ("disk", plan.costs.disk, disk_free_bytes),
    ]
    for resource, parts, available in demands:
        needed = sum(parts.values())
        if parts and available is not None and needed > available:
            setting, advice = _blame(parts, available, plan.config)
            shortage = f"about {in_bytes(needed)} of {resource}, and there is {in_bytes(available)}"
            raise refuse(setting, f"the run needs {shortage}. About {advice}")


def spread_over_gpus(
    plans: Iterable[tuple[Plan, bool]], unfinished: Iterable[Reservation], capacity: Capacity
) -> list[Plan]:
    """Put each movable plan on the GPU with the fewest runs, among those that it fits on."""
    devices, placed = [reservation.device for reservation in unfinished], []
    for plan, is_movable in plans:
        gpus = [gpu.device for gpu in capacity.gpus if gpu.memory_bytes >= plan.gpu_memory_bytes]
        if is_movable and gpus and plan.config.device.startswith("cuda"):
            config = plan.config.model_copy(update={"device": min(gpus, key=devices.count)})
            plan = plan.model_copy(update={"config": config})
        devices.append(plan.config.device)
        placed.append(plan)
    return placed
