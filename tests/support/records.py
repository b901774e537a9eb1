"""Plans, reports and checkpoints made by hand, for tests of the store and the queue."""

import os
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.config.run import RunConfig
from qscope.formats.blobs import split_file
from qscope.protocol.rest.plan import Environment, Plan
from qscope.protocol.workers.events import Checkpointed, Episode, MetricPoint, Progress
from qscope.protocol.workers.manifest import WEIGHTS, Manifest
from qscope.service.runs import lifecycle
from qscope.store import runs
from qscope.store.models import CheckpointRow
from qscope.store.records import progress
from qscope.store.saved import blobs, checkpoints


def make_plan(
    memory_bytes: int = 1, gpu_memory_bytes: int = 0, disk_bytes: int = 1, **config: object
) -> Plan:
    return Plan(
        config=RunConfig.model_validate({"env": "CartPole-v1", "name": "run", **config}),
        environment=Environment(id="CartPole-v1", title="CartPole", family="classic_control"),
        actions=["left", "right"],
        parameters=100,
        memory_bytes=memory_bytes,
        gpu_memory_bytes=gpu_memory_bytes,
        disk_bytes=disk_bytes,
    )


def start_run(session: Session, **config: object) -> int:
    run_id = runs.create(session, make_plan(**config))
    lifecycle.begin(session, run_id)
    return run_id


def point(step: int, value: float, name: str = "loss", samples: int = 1) -> MetricPoint:
    return MetricPoint(name, step, value, value, value, samples)


def record_points(session: Session, run_id: int, points: list[MetricPoint]) -> None:
    progress.record(session, run_id, [Progress(points[-1].step, 0.0, points, [])], uuid4().hex)


def train(session: Session, run_id: int, to_step: int) -> None:
    """Add a point and an episode at every tenth step."""
    steps = range(runs.get(session, run_id).step + 10, to_step + 1, 10)
    episodes = [Episode(step, float(step), 10, 0, b"moves", 0) for step in steps]
    report = Progress(to_step, to_step / 100, [point(step, step) for step in steps], episodes)
    progress.record(session, run_id, [report], uuid4().hex)


def upload(session: Session, run_id: int, content: bytes) -> list[str]:
    parts = list(split_file(content))
    for blob in parts:
        blobs.upload(session, run_id, blob)
    return [blob.digest for blob in parts]


def save(
    session: Session,
    run_id: int,
    step: int,
    replay: bytes | None = None,
    periodic: bool = False,
    weights: bytes = b"",
) -> int:
    """Train to a step and checkpoint there; with a replay, in full. Returns the checkpoint's id."""
    train(session, run_id, step)
    files = {WEIGHTS: upload(session, run_id, weights or os.urandom(100))}
    if replay is not None:
        files |= {"replay": upload(session, run_id, replay), "empty": []}
    state = None if replay is None else {"rng": 2**100}
    checkpoints.record(session, run_id, Checkpointed(Manifest(step, step / 100, files, state), periodic))
    return session.scalars(select(CheckpointRow.id).filter_by(run_id=run_id, step=step, rewound=False)).one()
