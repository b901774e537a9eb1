"""The contents of a checkpoint: which blobs make up each of its files."""

import json

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from qscope.formats.blobs import join_file, split_file
from qscope.protocol.workers.commands import Policy
from qscope.protocol.workers.manifest import WEIGHTS, Manifest
from qscope.store.models import BlobRow, CheckpointRow, PartRow, RunRow
from qscope.store.queries import fetch, insert_rows
from qscope.store.saved import blobs

# The trainer's JSON state is kept as one more file, so it is hashed, shared and dropped like the rest.
_STATE = "<state>"

Files = dict[str, list[str]]


def stored_bytes(session: Session, which_parts: ColumnElement[bool]) -> int:
    digests = select(PartRow.digest).where(which_parts)
    return int(session.scalar(select(func.sum(BlobRow.size)).where(BlobRow.digest.in_(digests))) or 0)


def size_of(session: Session, checkpoint: CheckpointRow) -> int:
    return stored_bytes(session, PartRow.checkpoint_id == checkpoint.id)


def list_files(session: Session, checkpoint: CheckpointRow, only: str | None = None) -> Files:
    query = select(PartRow.file, PartRow.digest).filter_by(checkpoint_id=checkpoint.id)
    files: Files = {}
    for name, digest in session.execute(
        (query.filter_by(file=only) if only else query).order_by(PartRow.position)
    ):
        files.setdefault(name, []).extend([digest] if digest else [])
    return files


def link(session: Session, checkpoint: CheckpointRow, files: Files) -> None:
    """Make these files, whose blobs are stored already, the checkpoint's whole contents."""
    blobs.release(session, PartRow.checkpoint_id == checkpoint.id)
    lines: list[tuple[str, str | None]] = []
    for name, digests in files.items():
        lines += [(name, digest) for digest in digests] or [(name, None)]
    insert_rows(session, PartRow, [(checkpoint.id, position, *line) for position, line in enumerate(lines)])
    checkpoint.full = _STATE in files
    checkpoint.size_bytes = size_of(session, checkpoint)


def add_checkpoint(session: Session, run_id: int, files: Files, **columns: object) -> None:
    """One that no trainer saved: a fork's first, or an imported one."""
    session.add(checkpoint := CheckpointRow(run_id=run_id, **columns))
    session.flush()
    link(session, checkpoint, files)


def put_file(session: Session, content: bytes) -> list[str]:
    parts = list(split_file(content))
    for blob in parts:
        blobs.put(session, blob)
    return [blob.digest for blob in parts]


def write(session: Session, checkpoint: CheckpointRow, manifest: Manifest) -> None:
    files = dict(manifest.files)
    if manifest.state is not None:
        files[_STATE] = put_file(session, json.dumps(manifest.state).encode())
    link(session, checkpoint, files)


def _content(session: Session, digests: list[str]) -> bytes:
    return join_file(blobs.get(session, digest).data for digest in digests)


def read(session: Session, checkpoint_id: int) -> Manifest:
    checkpoint = fetch(session, CheckpointRow, checkpoint_id)
    files = list_files(session, checkpoint)
    state = json.loads(_content(session, files.pop(_STATE))) if _STATE in files else None
    return Manifest(checkpoint.step, checkpoint.seconds, files, state)


def read_verified(session: Session, checkpoint_id: int) -> Manifest:
    """Raises DamagedError unless every blob matches its hash."""
    manifest = read(session, checkpoint_id)
    for digest in {digest for digests in manifest.files.values() for digest in digests}:
        blobs.get(session, digest)
    return manifest


def read_policy(session: Session, checkpoint_id: int, with_weights: bool = True) -> Policy:
    checkpoint = fetch(session, CheckpointRow, checkpoint_id)
    run = fetch(session, RunRow, checkpoint.run_id)
    digests = list_files(session, checkpoint, WEIGHTS)[WEIGHTS]
    weights = _content(session, digests) if with_weights else None
    # Forks share weights but not settings, so they must not share a worker's cached network.
    return Policy(run.config, checkpoint.step, f"{run.id}:{'+'.join(digests)}", weights)


def checkpoints_of(run_id: int) -> Select[CheckpointRow]:
    """The run's checkpoints, one per step, without the pinned ones that a rewind left behind."""
    return select(CheckpointRow).filter_by(run_id=run_id, rewound=False)


def newest_checkpoint(session: Session, run_id: int) -> CheckpointRow | None:
    return session.scalar(checkpoints_of(run_id).order_by(CheckpointRow.step.desc()).limit(1))
