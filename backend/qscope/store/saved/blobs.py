"""Compressed chunks, addressed by hash and shared by every checkpoint that lists them."""

from hashlib import sha256

from sqlalchemy import ColumnElement, delete, exists, insert, select, update
from sqlalchemy.orm import Session

from qscope.errors import DamagedError
from qscope.protocol.workers.manifest import Blob
from qscope.store.events import BlobsReleased, publish
from qscope.store.models import BlobRow, LooseBlobRow, PartRow, RunRow
from qscope.store.queries import fetch

_COLLECTED_AT_ONCE = 16


def put(session: Session, blob: Blob) -> None:
    if not session.scalar(select(exists().where(BlobRow.digest == blob.digest))):
        data_hash = sha256(blob.data).hexdigest()
        row = {"digest": blob.digest, "data_hash": data_hash, "size": len(blob.data), "data": blob.data}
        session.connection().execute(insert(BlobRow), row)


def upload(session: Session, run_id: int, blob: Blob) -> None:
    """Store a blob whose manifest is yet to come, and keep the collector off it until it does."""
    fetch(session, RunRow, run_id)
    put(session, blob)
    session.add(LooseBlobRow(digest=blob.digest, run_id=run_id))


def finish_uploads(session: Session, run_id: int, checkpoint_id: int) -> None:
    listed = select(PartRow.digest).filter_by(checkpoint_id=checkpoint_id)
    done = delete(LooseBlobRow).where(LooseBlobRow.run_id == run_id, LooseBlobRow.digest.in_(listed))
    session.execute(done, execution_options={"synchronize_session": False})


def abandon_uploads(session: Session, run_id: int) -> None:
    session.execute(update(LooseBlobRow).filter_by(run_id=run_id).values(run_id=None))
    publish(session, BlobsReleased())


def release(session: Session, *which_parts: ColumnElement[bool]) -> None:
    """Delete lines of manifests, and queue their blobs for garbage collection."""
    digests = select(PartRow.digest).where(PartRow.digest.is_not(None), *which_parts).distinct()
    session.execute(insert(LooseBlobRow).from_select(["digest"], digests))
    session.execute(delete(PartRow).where(*which_parts), execution_options={"synchronize_session": False})
    publish(session, BlobsReleased())


def collect(session: Session) -> bool:
    """Delete a few released blobs that nothing else needs. True if there may be more."""
    released = select(LooseBlobRow.id, LooseBlobRow.digest).filter_by(run_id=None).limit(_COLLECTED_AT_ONCE)
    digests = dict(session.execute(released).all())
    if not digests:
        return False
    connection = session.connection()
    connection.execute(delete(LooseBlobRow).where(LooseBlobRow.id.in_(digests)))
    listed = exists().where(PartRow.digest == BlobRow.digest)
    held = exists().where(LooseBlobRow.digest == BlobRow.digest, LooseBlobRow.run_id.is_not(None))
    connection.execute(delete(BlobRow).where(BlobRow.digest.in_(digests.values()), ~listed, ~held))
    return True


def get(session: Session, digest: str) -> Blob:
    row = session.execute(select(BlobRow.data, BlobRow.data_hash).filter_by(digest=digest)).first()
    if row is None or not isinstance(row.data, bytes) or sha256(row.data).hexdigest() != row.data_hash:
        raise DamagedError(digest)
    return Blob(digest, row.data)


def discard(session: Session, digest: str) -> None:
    """Remove a damaged blob, so that the next upload of the same bytes repairs every checkpoint with it."""
    session.execute(delete(BlobRow).filter_by(digest=digest))
