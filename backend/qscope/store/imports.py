"""Runs that come from elsewhere.

An archive is stored in many short transactions, under a run that is marked as deleted until the last one.
So nobody sees half a run, and whatever cuts an import short, the janitor removes what it left.
"""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.formats.archive import Header
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.requests import RunLabels
from qscope.protocol.rest.resources import Status
from qscope.protocol.workers.events import Episode, MetricPoint
from qscope.protocol.workers.manifest import WEIGHTS
from qscope.protocol.workers.requests import ConvertedModel
from qscope.store import evaluations, runs
from qscope.store.events import EvaluationsChanged, publish
from qscope.store.models import CheckpointRow, EvaluationRow, LogRow, RunRow
from qscope.store.records import episodes, log, series
from qscope.store.saved import checkpoints, manifests

_UNFINISHED = ("queued", "running")


def add_model(session: Session, model: ConvertedModel) -> int:
    """Its `fork_step` makes these weights the point that further training goes on from."""
    run = runs.add(session, model.plan, step=model.step, fork_step=model.step)
    checkpoint = CheckpointRow(run_id=run.id, step=model.step, seconds=0.0)
    session.add(checkpoint)
    session.flush()
    manifests.link(session, checkpoint, {WEIGHTS: manifests.put_file(session, model.weights)})
    status: Status = "completed" if model.step == run.config.total_steps else "stopped"
    runs.set_status(session, run, status, "imported", "Imported from a Stable-Baselines3 zip.")
    for text in model.assumptions:
        log.note(session, run, "note", text)
    run.notes = "\n".join(["Imported from Stable-Baselines3.", *model.assumptions])
    evaluations.queue_final(session, run)
    checkpoints.review(session, run)
    return run.id


def begin(session: Session, header: Header, plan: Plan) -> int:
    """The hidden run with its log and manifests. Manifests come first, so that no blob is ever unlisted."""
    columns = header.run.model_dump(exclude={"config", "provenance", "status", "notes", "tags"})
    run = runs.add(session, plan, deleted=True, provenance=header.run.provenance, **columns)
    session.query(LogRow).filter_by(run_id=run.id).delete()
    session.add_all(LogRow(run_id=run.id, **dict(entry)) for entry in header.log)
    for record in header.checkpoints:
        checkpoint = CheckpointRow(run_id=run.id, **record.model_dump(exclude={"files"}))
        session.add(checkpoint)
        session.flush()
        manifests.link(session, checkpoint, record.files)
    return run.id


def add_points(session: Session, run_id: int, points: Sequence[MetricPoint]) -> None:
    series.append(session, session.get_one(RunRow, run_id), points)


def add_episodes(session: Session, run_id: int, ended: Sequence[Episode]) -> None:
    episodes.append(session, session.get_one(RunRow, run_id), ended)


def reveal(session: Session, run_id: int, header: Header, notes: Sequence[str]) -> None:
    """A run that was exported in training arrives paused. Evaluations that were waiting are done here."""
    run = session.get_one(RunRow, run_id)
    run.deleted = False
    rows = session.scalars(select(CheckpointRow).filter_by(run_id=run_id).order_by(CheckpointRow.id)).all()
    for checkpoint in rows:
        checkpoint.size_bytes = manifests.size_of(session, checkpoint)
    saved = {row.step: row for row in rows}
    for record in header.evaluations:
        checkpoint_id = saved[record.step].id if record.step in saved else None
        if record.status not in _UNFINISHED:
            session.add(EvaluationRow(run_id=run_id, checkpoint_id=checkpoint_id, **dict(record)))
        elif checkpoint_id and (record.purpose != "periodic" or saved[record.step].score is None):
            waiting = dict(record) | {"status": "queued"}
            session.add(EvaluationRow(run_id=run_id, checkpoint_id=checkpoint_id, **waiting))
    status = header.run.status
    if status in _UNFINISHED:
        status = "running" if evaluations.awaits_final(session, run) else "paused"
    runs.set_status(session, run, status, "imported", f"Imported from an archive, at step {run.step:,}.")
    for text in notes:
        log.note(session, run, "note", text, "warning")
    runs.relabel(session, run_id, RunLabels(notes=header.run.notes.replace("\0", ""), tags=header.run.tags))
    checkpoints.review(session, run)
    publish(session, EvaluationsChanged())
