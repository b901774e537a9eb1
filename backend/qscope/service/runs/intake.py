"""The one way in for the events of a run in training, from a trainer or from a user's own loop."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from sqlalchemy.orm import Session

from qscope.config.run import RunConfig
from qscope.protocol.workers.events import Answer, Checkpointed, Declined, Frame, LiveWeights, Log, Progress
from qscope.protocol.workers.manifest import Blob
from qscope.service.runs import pruning
from qscope.service.streaming.hub import Hub
from qscope.service.streaming.trainer_link import TrainerLink
from qscope.store.records import log, progress
from qscope.store.saved import blobs, checkpoints


def forward(hub: Hub, link: TrainerLink, run_id: int, config: RunConfig, event: object) -> bool:
    """Pass on an event that is for viewers. False for any other."""
    match event:
        case Frame():
            hub.offer_training_frame(run_id, event)
        case LiveWeights():
            hub.sessions.offer_weights(run_id, config, event)
        case Answer() | Declined():
            link.resolve(event)
        case _:
            return False
    return True


def record(session: Session, run_id: int, events: Sequence[Any], receipt: str) -> None:
    """Store progress, blobs, checkpoints and lines of the log. All the progress must come together."""
    for kind, group in groupby(events, key=type):
        alike = list(group)
        if kind is Progress:
            progress.record(session, run_id, alike, receipt)
            pruning.judge(session, run_id)
        elif kind is Log:
            log.append_lines(session, run_id, alike)
        for event in alike:
            if kind is Blob:
                blobs.upload(session, run_id, event)
            elif kind is Checkpointed:
                checkpoints.record(session, run_id, event)
