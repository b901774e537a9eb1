"""A run written out to a file. Each export is one transaction, so a run that is training is caught whole."""

import base64
import csv
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.formats import archive, tensorboard
from qscope.formats.archive import CheckpointRecord, EpisodeLine, Header, PointLine, RunRecord
from qscope.store import runs
from qscope.store.models import CheckpointRow, EpisodeRow, EvaluationRow, LogRow, PointRow, RunRow
from qscope.store.queries import fetch
from qscope.store.records import comparisons, series
from qscope.store.saved import blobs, manifests

_IN_BATCHES = {"yield_per": 2000}


def _points(session: Session, run_id: int, with_inherited: bool = False) -> Iterator[PointLine]:
    """Every point as the trainer sent it, series by series."""
    start = 0 if with_inherited else series.first_own_step(fetch(session, RunRow, run_id))
    values = select(*(getattr(PointRow, field) for field in PointLine._fields[1:]))
    values = values.where(PointRow.step >= start).order_by(PointRow.step)
    for name, series_id in series.series_ids(session, run_id).items():
        rows = session.execute(values.filter_by(series_id=series_id, level=0), execution_options=_IN_BATCHES)
        yield from (PointLine(name, *row) for row in rows)


def _episodes(session: Session, run_id: int, *fields: str) -> Iterable[Any]:
    query = select(*(getattr(EpisodeRow, field) for field in fields)).filter_by(run_id=run_id)
    return session.execute(query.order_by(EpisodeRow.number), execution_options=_IN_BATCHES)


def _write_csv(file: IO[bytes], heading: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(heading)
    writer.writerows(rows)
    text.detach()


def write_metrics_csv(session: Session, run_id: int, file: IO[bytes]) -> None:
    _write_csv(file, ("metric", *PointLine._fields[1:]), _points(session, run_id))


def write_episodes_csv(session: Session, run_id: int, file: IO[bytes]) -> None:
    fetch(session, RunRow, run_id)
    rows = _episodes(session, run_id, "number", "step", "score", "length", "seed")
    _write_csv(file, ("index", "step", "return", "length", "seed"), rows)


def write_tensorboard(session: Session, run_id: int, file: IO[bytes]) -> None:
    """Points carry no time of day, so they get the run's start plus its training time up to their step."""
    run = runs.get(session, run_id)
    began = run.created_at.timestamp()
    steps, seconds = np.array(comparisons.read_clocks(session, [run])[run_id]).T
    seconds = np.maximum.accumulate(seconds)  # a checkpoint is timed just after the progress that it follows

    def write_scalar(tag: str, step: int, value: float | None) -> None:
        wall_time = began + np.interp(step, steps, seconds)
        file.write(tensorboard.scalar_event(wall_time, step, tag, np.nan if value is None else value))

    file.write(tensorboard.first_event(began))
    for point in _points(session, run_id):
        write_scalar(point.name.replace(".", "/", 1), point.step, point.mean)
    for step, score, length in _episodes(session, run_id, "step", "score", "length"):
        write_scalar("episodes/return", step, score)
        write_scalar("episodes/length", step, length)


def _header(session: Session, run: RunRow) -> Header:
    def rows_of(table: Any, *order: Any) -> Any:
        return session.scalars(select(table).filter_by(run_id=run.id).order_by(*order)).all()

    return Header(
        format=archive.FORMAT,
        run=RunRecord.model_validate(run),
        checkpoints=[
            CheckpointRecord.model_validate(row).model_copy(
                update={"files": manifests.list_files(session, row)}
            )
            for row in rows_of(CheckpointRow, ~CheckpointRow.rewound, CheckpointRow.step)
        ],
        evaluations=rows_of(EvaluationRow, EvaluationRow.id),
        log=rows_of(LogRow, LogRow.id),
    )


def write_archive(session: Session, run_id: int, file: IO[bytes]) -> None:
    header = _header(session, fetch(session, RunRow, run_id))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:

        def write_lines(name: str, lines: Iterable[object]) -> None:
            with io.TextIOWrapper(bundle.open(name, "w", force_zip64=True), "utf-8", newline="") as member:
                member.writelines(json.dumps(line) + "\n" for line in lines)

        bundle.writestr(archive.HEADER, header.model_dump_json())
        write_lines(archive.METRICS, _points(session, run_id, with_inherited=True))
        episodes = _episodes(session, run_id, *EpisodeLine._fields)
        lines = (EpisodeLine(*row)._replace(moves=base64.b64encode(row.moves).decode()) for row in episodes)
        write_lines(archive.EPISODES, lines)
        for digest in header.digests():
            bundle.writestr(archive.BLOBS + digest, blobs.get(session, digest).data, zipfile.ZIP_STORED)
