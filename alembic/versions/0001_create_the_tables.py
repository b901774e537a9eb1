"""Create the tables. Constraints are named by the convention of the models' metadata."""

import sqlalchemy as sa

from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "audience", sa.Column("token", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("token")
    )
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("data_hash", sa.Text(), nullable=False),
        sa.Column("size", INTEGER, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE blobs ALTER data SET STORAGE EXTERNAL")  # they are compressed already
    op.create_table(
        "experiments",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("seeds", sa.JSON(), nullable=False),
        sa.Column("lesson", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "runs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("experiment_id", INTEGER, nullable=True),
        sa.Column("variant", sa.Text(), nullable=True),
        sa.Column("env", sa.Text(), nullable=False),
        sa.Column("config", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("actions", sa.JSON(), nullable=False),
        sa.Column("provenance", sa.Text(), nullable=True),
        sa.Column("memory_bytes", INTEGER, nullable=False),
        sa.Column("gpu_memory_bytes", INTEGER, nullable=False),
        sa.Column("parent_id", INTEGER, nullable=True),
        sa.Column("parent_name", sa.Text(), nullable=True),
        sa.Column("fork_step", INTEGER, nullable=True),
        sa.Column("fork_has_replay", sa.Boolean(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("halt_request", sa.Text(), nullable=True),
        sa.Column("queue_order", INTEGER, nullable=False),
        sa.Column("crashes", INTEGER, nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("diverged", sa.Boolean(), nullable=False),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("furthest_step", INTEGER, nullable=False),
        sa.Column("rewound_pins", sa.JSON(), nullable=False),
        sa.Column("train_seconds", sa.Double(), nullable=False),
        sa.Column("steps_per_second", sa.Double(), nullable=True),
        sa.Column("recent_return", sa.Double(), nullable=True),
        sa.Column("final_score", sa.Double(), nullable=True),
        sa.Column("best_checkpoint_id", INTEGER, nullable=True),
        sa.Column("last_receipt", sa.Text(), nullable=True),
        sa.Column("episode_count", INTEGER, nullable=False),
        sa.Column("point_count", INTEGER, nullable=False),
        sa.Column("move_bytes", INTEGER, nullable=False),
        sa.Column("blob_bytes", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiments.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["parent_id"], ["runs.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_runs_experiment_id", "runs", ["experiment_id"])
    op.create_index("ix_runs_parent_id", "runs", ["parent_id"])
    op.create_index("ix_runs_queue_order", "runs", ["queue_order"])
    op.create_index("ix_runs_status", "runs", ["status"])

    op.create_table(
        "checkpoints",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("full", sa.Boolean(), nullable=False),
        sa.Column("periodic", sa.Boolean(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("size_bytes", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("run_id", "step"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "episodes",
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("length", INTEGER, nullable=False),
        sa.Column("seed", INTEGER, nullable=False),
        sa.Column("checksum", INTEGER, nullable=False),
        sa.Column("moves", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "number"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "log_entries",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_log_entries_run_id", "log_entries", ["run_id"])

    op.create_table(
        "loose_blobs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("run_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_loose_blobs_digest", "loose_blobs", ["digest"])
    op.create_index("ix_loose_blobs_run_id", "loose_blobs", ["run_id"])

    op.create_table(
        "series",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("run_id", "name"),
    )
    op.create_table(
        "evaluations",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("checkpoint_id", INTEGER, nullable=True),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("episodes", INTEGER, nullable=False),
        sa.Column("seed", INTEGER, nullable=False),
        sa.Column("epsilon", sa.Double(), nullable=False),
        sa.Column("returns", sa.JSON(), nullable=False),
        sa.Column("mean", sa.Double(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["checkpoint_id"], ["checkpoints.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_evaluations_checkpoint_id", "evaluations", ["checkpoint_id"])
    op.create_index("ix_evaluations_run_id", "evaluations", ["run_id"])
    op.create_index("ix_evaluations_status", "evaluations", ["status"])

    op.create_table(
        "parts",
        sa.Column("checkpoint_id", INTEGER, nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["checkpoint_id"], ["checkpoints.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("checkpoint_id", "position"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_parts_digest", "parts", ["digest"])

    op.create_table(
        "points",
        sa.Column("series_id", INTEGER, nullable=False),
        sa.Column("level", INTEGER, nullable=False),
        sa.Column("step", INTEGER, nullable=False),
        sa.Column("first_step", INTEGER, nullable=False),
        sa.Column("mean", sa.Double(), nullable=True),
        sa.Column("min", sa.Double(), nullable=True),
        sa.Column("max", sa.Double(), nullable=True),
        sa.Column("samples", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["series_id"], ["series.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("series_id", "level", "step"),
        sqlite_with_rowid=False,
    )
