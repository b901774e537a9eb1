"""The tables. A change here needs a migration in alembic/versions; a test holds the two equal."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from qscope.config.experiments.request import ExperimentRequest
from qscope.config.run import RunConfig
from qscope.protocol.rest.plan import Environment, Provenance
from qscope.protocol.rest.resources import Level, Purpose, SearchState, Status, Trial, Watched
from qscope.store.columns import AnyText, Document, Integer64, UtcTime, now

HaltStatus = Literal["paused", "stopped"]

# Links and bookmarks hold ids, so a deleted one must never come back as something else.
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}
_STORED_IN_KEY_ORDER = {"sqlite_with_rowid": False}


def _belongs_to(table: str, **options: Any) -> Mapped[Any]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **options)


def _refers_to(table: str) -> Mapped[Any]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        int: Integer64,
        float: Double,
        str: AnyText,
        datetime: UtcTime,
        Literal: AnyText,
    }


class ExperimentRow(Base):
    __tablename__ = "experiments"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    request: Mapped[ExperimentRequest] = mapped_column(Document(ExperimentRequest))
    seeds: Mapped[list[int]] = mapped_column(JSON)  # the request's, and those added since
    lesson: Mapped[str | None]
    search: Mapped[SearchState | None] = mapped_column(Document(SearchState))


class RunRow(Base):
    __tablename__ = "runs"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    name: Mapped[str]
    notes: Mapped[str] = mapped_column(default="")
    tags: Mapped[list[str]] = mapped_column(JSON, default=list)
    search_text: Mapped[str]  # case-folded in Python, as SQLite folds only ASCII
    experiment_id: Mapped[int | None] = _refers_to("experiments")
    variant: Mapped[str | None]
    trial: Mapped[Trial | None] = mapped_column(Document(Trial))
    pruned: Mapped[bool] = mapped_column(default=False)

    env: Mapped[str]
    config: Mapped[RunConfig] = mapped_column(Document(RunConfig))
    environment: Mapped[Environment] = mapped_column(Document(Environment))
    actions: Mapped[list[str]] = mapped_column(JSON)
    provenance: Mapped[Provenance | None] = mapped_column(Document(Provenance))
    watched: Mapped[Watched | None] = mapped_column(Document(Watched))
    memory_bytes: Mapped[int]
    gpu_memory_bytes: Mapped[int]

    parent_id: Mapped[int | None] = _refers_to("runs")
    parent_name: Mapped[str | None]
    fork_step: Mapped[int | None]
    fork_has_replay: Mapped[bool] = mapped_column(default=False)

    status: Mapped[Status] = mapped_column(index=True)
    halt_request: Mapped[HaltStatus | None]  # asked for, and the trainer is still saving
    queue_order: Mapped[int] = mapped_column(index=True)
    crashes: Mapped[int] = mapped_column(default=0)  # since its last full checkpoint
    error: Mapped[str | None]
    diverged: Mapped[bool] = mapped_column(default=False)
    deleted: Mapped[bool] = mapped_column(default=False)  # its rows go afterwards, a few at a time

    step: Mapped[int] = mapped_column(default=0)
    furthest_step: Mapped[int] = mapped_column(default=0)  # beyond `step` after a rewind
    train_seconds: Mapped[float] = mapped_column(default=0.0)
    steps_per_second: Mapped[float | None]
    recent_return: Mapped[float | None]
    final_score: Mapped[float | None]
    final_distinct_episodes: Mapped[int | None]
    best_checkpoint_id: Mapped[int | None]

    last_receipt: Mapped[str | None]
    episode_count: Mapped[int] = mapped_column(default=0)
    point_count: Mapped[int] = mapped_column(default=0)
    move_bytes: Mapped[int] = mapped_column(default=0)
    blob_bytes: Mapped[int] = mapped_column(default=0)


class SeriesRow(Base):
    __tablename__ = "series"
    __table_args__ = (UniqueConstraint("run_id", "name"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = _belongs_to("runs")
    name: Mapped[str]


class PointRow(Base):
    """At level 0, a point as the trainer sent it. Above, a summary of several of the level below."""

    __tablename__ = "points"
    __table_args__ = _STORED_IN_KEY_ORDER

    series_id: Mapped[int] = _belongs_to("series", primary_key=True)
    level: Mapped[int] = mapped_column(primary_key=True)
    step: Mapped[int] = mapped_column(primary_key=True)
    first_step: Mapped[int]
    mean: Mapped[float | None]
    min: Mapped[float | None]
    max: Mapped[float | None]
    samples: Mapped[int]


class EpisodeRow(Base):
    __tablename__ = "episodes"
    __table_args__ = _STORED_IN_KEY_ORDER

    run_id: Mapped[int] = _belongs_to("runs", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)  # from 0, with no gaps
    step: Mapped[int]
    score: Mapped[float | None]
    length: Mapped[int]
    seed: Mapped[int]
    checksum: Mapped[int]
    moves: Mapped[bytes]
    rng_state: Mapped[str | None]


class CheckpointRow(Base):
    __tablename__ = "checkpoints"
    __table_args__ = (Index(None, "run_id", "step"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = _belongs_to("runs")
    step: Mapped[int]
    seconds: Mapped[float]
    created_at: Mapped[datetime] = mapped_column(default=now)
    full: Mapped[bool] = mapped_column(default=False)
    periodic: Mapped[bool] = mapped_column(default=False)
    pinned: Mapped[bool] = mapped_column(default=False)
    rewound: Mapped[bool] = mapped_column(default=False)  # kept for its pin when the run went back before it
    score: Mapped[float | None]
    size_bytes: Mapped[int] = mapped_column(default=0)


class PartRow(Base):
    """A line of a checkpoint's manifest. No foreign key holds its blob, so a damaged one can be removed."""

    __tablename__ = "parts"
    __table_args__ = _STORED_IN_KEY_ORDER

    checkpoint_id: Mapped[int] = _belongs_to("checkpoints", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    file: Mapped[str]
    digest: Mapped[str | None] = mapped_column(index=True)  # an empty file has one line, with no blob


class BlobRow(Base):
    __tablename__ = "blobs"

    digest: Mapped[str] = mapped_column(primary_key=True)
    data_hash: Mapped[str]  # of the compressed bytes, which are often a hundred times quicker to check
    size: Mapped[int]
    data: Mapped[bytes]


class LooseBlobRow(Base):
    """A blob that may be in no manifest: held for the run that is uploading it, or else up for collection."""

    __tablename__ = "loose_blobs"

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(index=True)
    run_id: Mapped[int | None] = _refers_to("runs")


class EvaluationRow(Base):
    __tablename__ = "evaluations"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = _belongs_to("runs", index=True)
    checkpoint_id: Mapped[int | None] = _refers_to("checkpoints")
    step: Mapped[int]
    purpose: Mapped[Purpose]
    status: Mapped[Status] = mapped_column(default="queued", index=True)
    episodes: Mapped[int]
    seed: Mapped[int]
    epsilon: Mapped[float]
    returns: Mapped[list[float | None]] = mapped_column(JSON, default=list)
    mean: Mapped[float | None]
    distinct_episodes: Mapped[int | None]
    error: Mapped[str | None]


class LogRow(Base):
    __tablename__ = "log_entries"

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = _belongs_to("runs", index=True)
    time: Mapped[datetime] = mapped_column(default=now)
    step: Mapped[int]
    level: Mapped[Level]
    event: Mapped[str | None]
    text: Mapped[str]


class AudienceRow(Base):
    """The token of the read-only link, while there is one."""

    __tablename__ = "audience"

    token: Mapped[str] = mapped_column(primary_key=True)
