"""Pins outlast a rewind, forks hold their lineage's curves, and scores say how they were got."""

import json
from typing import Any

import sqlalchemy as sa

from alembic import op

revision = "0002"
down_revision = "0001"

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("evaluations", sa.Column("distinct_episodes", INTEGER))
    op.add_column("runs", sa.Column("final_distinct_episodes", INTEGER))
    let_pins_outlast_a_rewind()
    hand_curves_down_to_forks()
    keep_comparable_published_scores()


def execute(statement: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), values)


def let_pins_outlast_a_rewind() -> None:
    # A rewind deleted pinned checkpoints and noted their steps. Their weights are gone, so the log says so.
    for run_id, step, lost in execute("SELECT id, step, CAST(rewound_pins AS TEXT) FROM runs").all():
        for pinned in json.loads(lost):
            execute(
                "INSERT INTO log_entries (run_id, time, step, level, event, text) "
                "VALUES (:run, CURRENT_TIMESTAMP, :step, 'warning', 'note', :text)",
                run=run_id,
                step=step,
                text=f"A rewind removed the pin at step {pinned:,}. Pin that checkpoint when it returns.",
            )

    # SQLite alters a table by copying it, which forgets the ids of its newest rows if they were deleted.
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    last_ids = execute("SELECT name, seq FROM sqlite_sequence").all() if is_sqlite else []
    options = {"sqlite_autoincrement": True}
    with op.batch_alter_table("runs", table_kwargs=options) as runs:
        runs.drop_column("rewound_pins")
    with op.batch_alter_table("checkpoints", table_kwargs=options) as checkpoints:
        checkpoints.add_column(sa.Column("rewound", sa.Boolean(), nullable=False, server_default=sa.false()))
        checkpoints.drop_constraint("uq_checkpoints_run_id_step", type_="unique")
        checkpoints.create_index("ix_checkpoints_run_id_step", ["run_id", "step"])
    for table, last_id in last_ids:
        execute("DELETE FROM sqlite_sequence WHERE name = :table", table=table)
        execute("INSERT INTO sqlite_sequence VALUES (:table, :last_id)", table=table, last_id=last_id)


def hand_curves_down_to_forks() -> None:
    """Oldest first, so that a parent has its own parent's points by the time that it hands them on."""
    forks = execute(
        "SELECT id, parent_id, fork_step FROM runs WHERE parent_id > 0 AND fork_step > 0 ORDER BY id"
    )
    for fork, parent, step in forks.all():
        execute(
            "INSERT INTO series (run_id, name) SELECT :fork, name FROM series WHERE run_id = :parent "
            "AND name NOT IN (SELECT name FROM series WHERE run_id = :fork) ORDER BY id",
            fork=fork,
            parent=parent,
        )
        copied = execute(
            "INSERT INTO points (series_id, level, step, first_step, mean, min, max, samples) "
            "SELECT own.id, 0, step, first_step, mean, min, max, samples "
            "FROM series own JOIN series theirs ON own.name = theirs.name "
            "JOIN points ON series_id = theirs.id "
            "WHERE own.run_id = :fork AND theirs.run_id = :parent AND level = 0 AND step <= :step "
            "ON CONFLICT DO NOTHING",
            fork=fork,
            parent=parent,
            step=step,
        )
        execute(
            "UPDATE runs SET point_count = point_count + :n WHERE id = :fork", n=copied.rowcount, fork=fork
        )


def keep_comparable_published_scores() -> None:
    """Every Atari run listed the papers' scores, which were got without sticky actions."""
    papers = {"sticky_actions": 0, "frame_skip": 4, "max_frames": 108_000, "full_action_space": False}
    for run_id, config_text, environment_text in execute("SELECT id, config, environment FROM runs").all():
        config, environment = json.loads(config_text), json.loads(environment_text)
        if reference := environment["reference"]:
            is_another_game = any(config["env_kwargs"].values()) or config["max_episode_steps"]
            applies = not is_another_game and papers.items() <= config["atari"].items()
            reference["published"] = (
                {"human": reference["human"], **reference["published"]} if applies else {}
            )
            execute(
                "UPDATE runs SET environment = :text WHERE id = :id", text=json.dumps(environment), id=run_id
            )
