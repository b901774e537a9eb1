"""Runs whose loop is a user's own, and episodes that began with no seed."""

import sqlalchemy as sa

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("watched", sa.Text()))
    op.add_column("episodes", sa.Column("rng_state", sa.Text()))
