"""What a transaction changed. Listeners hear it after the commit, in the order of the commits."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from qscope.protocol.rest.resources import Checkpoint
from qscope.protocol.workers.events import MetricPoint


class StoredEpisode(NamedTuple):
    number: int
    step: int
    score: float | None
    length: int


@dataclass(frozen=True)
class StoredProgress:
    """All of a run's training points and episodes later than `after`, up to and including `step`."""

    run_id: int
    after: int
    step: int
    points: list[MetricPoint]
    episodes: list[StoredEpisode]


@dataclass(frozen=True)
class RunChanged:
    run_id: int


@dataclass(frozen=True)
class RunDeleted:
    run_id: int


@dataclass(frozen=True)
class HaltRequested:
    run_id: int


@dataclass(frozen=True)
class Rewound:
    run_id: int
    step: int


@dataclass(frozen=True)
class CheckpointChanged:
    checkpoint: Checkpoint


@dataclass(frozen=True)
class EvaluationsChanged:
    pass


@dataclass(frozen=True)
class BlobsReleased:
    pass


StoreEvent = (
    StoredProgress
    | RunChanged
    | RunDeleted
    | HaltRequested
    | Rewound
    | CheckpointChanged
    | EvaluationsChanged
    | BlobsReleased
)


def published(session: Session) -> list[StoreEvent]:
    news: list[StoreEvent] = session.info.setdefault("news", [])
    return news


def publish(session: Session, news: StoreEvent) -> None:
    published(session).append(news)
