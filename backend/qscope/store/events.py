"""What a transaction changed. Listeners get these events after its commit, in the order of the commits."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from qscope.protocol.rest.resources import Checkpoint, EpisodeSummary
from qscope.protocol.workers.events import MetricPoint


class StoreEvent:
    pass


class EvaluationsChanged(StoreEvent):
    """The queue of evaluations has gained or lost one."""


class SearchResumed(StoreEvent):
    """It may need trials, though no run has changed."""


class BlobsReleased(StoreEvent):
    """Some blobs may no longer be needed."""


@dataclass(frozen=True)
class CheckpointChanged(StoreEvent):
    checkpoint: Checkpoint


@dataclass(frozen=True)
class RunEvent(StoreEvent):
    run_id: int


class RunChanged(RunEvent):
    """Its status, labels, final score or place in the queue."""


class RunDeleted(RunEvent):
    pass


class HaltRequested(RunEvent):
    """Its trainer should save a checkpoint and exit."""


@dataclass(frozen=True)
class Rewound(RunEvent):
    step: int


@dataclass(frozen=True)
class StoredProgress(RunEvent):
    """All of a run's training points and episodes later than `after`, up to and including `step`."""

    after: int
    step: int
    points: list[MetricPoint]
    episodes: list[EpisodeSummary]


def published(session: Session) -> list[StoreEvent]:
    events: list[StoreEvent] = session.info.setdefault("events", [])
    return events


def publish(session: Session, event: StoreEvent) -> None:
    published(session).append(event)
