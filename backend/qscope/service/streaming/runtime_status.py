"""The part of a run's status that lasts only while the server is up, and so is not stored."""

from qscope.protocol.rest.resources import Run


class RuntimeStatus:
    def __init__(self) -> None:
        self.waiting: dict[int, tuple[int, str]] = {}  # a queued run's position, and what it waits for
        self.outages: dict[int, str] = {}  # why a run's results cannot be stored just now
        self.paces: dict[int, float] = {}  # the speed that a viewer has set for a trainer; 0 holds it

    def annotate(self, run: Run) -> Run:
        if run.id in self.outages and run.status in ("queued", "running"):
            error = f"{self.outages[run.id]}. The run goes on by itself when that is put right."
            return run.model_copy(update={"status": "paused", "activity": None, "error": error})
        if run.id in self.waiting and run.status == "queued":
            position, reason = self.waiting[run.id]
            return run.model_copy(update={"queue_position": position, "waiting_for": reason})
        if run.id in self.paces and run.shown_status == "running":
            return run.with_activity("slowed" if self.paces[run.id] else "held")
        return run
