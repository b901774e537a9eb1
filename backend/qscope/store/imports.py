"""Storing an imported archive.

It is stored in many short transactions, under a run that is marked as deleted until the last one.
So nobody sees half a run, and whatever cuts an import short, the janitor removes what it left.
"""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.formats.archive import Header
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.requests import RunLabels
from qscope.protocol.workers.events import Episode, MetricPoint
from qscope.store import runs
from qscope.store.events import EvaluationsChanged, publish
from qscope.store.models import CheckpointRow, EvaluationRow, LogRow, RunRow
from qscope.store.records import episodes, series
from qscope.store.saved import manifests


def begin(session: Session, header: Header, plan: Plan) -> int:
    """The hidden run with its log and manifests. Manifests come first, so that no blob is ever unlisted."""
    set_elsewhere = ("config", "environment", "actions", "status", "notes", "tags")
    columns = {name: value for name, value in header.run if name not in set_elsewhere}
    run = runs.add(session, plan, deleted=True, **columns)
    session.query(LogRow).filter_by(run_id=run.id).delete()
    session.add_all(LogRow(run_id=run.id, **dict(entry)) for entry in header.log)
    for record in header.checkpoints:
        manifests.add_checkpoint(session, run.id, record.files, **record.model_dump(exclude={"files"}))
    return run.id


def add_points(session: Session, run_id: int, points: Sequence[MetricPoint]) -> None:
    series.append(session, session.get_one(RunRow, run_id), points)


def add_episodes(session: Session, run_id: int, ended: Sequence[Episode]) -> None:
    episodes.append(session, session.get_one(RunRow, run_id), ended)


def reveal(session: Session, run_id: int, header: Header) -> RunRow:
    """Make the run visible, with its labels and evaluations. Unfinished evaluations are queued again."""
    run = session.get_one(RunRow, run_id)
    run.deleted = False
    rows = session.scalars(select(CheckpointRow).filter_by(run_id=run_id).order_by(CheckpointRow.id)).all()
    for checkpoint in rows:
        checkpoint.size_bytes = manifests.size_of(session, checkpoint)
    saved = {row.step: row for row in rows}
    for record in header.evaluations:
        checkpoint_id = saved[record.step].id if record.step in saved else None
        if record.status not in ("queued", "running"):
            session.add(EvaluationRow(run_id=run_id, checkpoint_id=checkpoint_id, **dict(record)))
        elif checkpoint_id and (record.purpose != "periodic" or saved[record.step].score is None):
            waiting = dict(record) | {"status": "queued"}
            session.add(EvaluationRow(run_id=run_id, checkpoint_id=checkpoint_id, **waiting))
    runs.relabel(session, run_id, RunLabels(notes=header.run.notes.replace("\0", ""), tags=header.run.tags))
    publish(session, EvaluationsChanged())
    return run
