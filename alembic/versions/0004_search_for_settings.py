"""Experiments that are searches, and the runs that are their trials."""

import sqlalchemy as sa

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("experiments", sa.Column("search", sa.Text()))
    op.add_column("runs", sa.Column("trial", sa.Text()))
    op.add_column("runs", sa.Column("pruned", sa.Boolean(), nullable=False, server_default=sa.false()))
