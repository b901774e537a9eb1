"""Runs migrations on the connection that the server hands over.

From a shell, as in `alembic -c alembic/alembic.ini revision --autogenerate -m "..."`, it opens the
database that the QSCOPE_* variables name.
"""

from contextlib import closing

from sqlalchemy import Connection, TypeDecorator

from alembic import context
from qscope.store.models import Base


def render_plain_types(kind: str, item: object, _context: object) -> str | bool:
    """A migration must not import the models' own column types, which go on changing."""
    return f"sa.{item.impl_instance!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def run(connection: Connection) -> None:
    context.configure(
        connection, target_metadata=Base.metadata, render_as_batch=True, render_item=render_plain_types
    )
    context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    from qscope.service.settings import Settings
    from qscope.store.engine.backends import open_backend

    with closing(open_backend(Settings().database_address)) as backend, backend.migrating() as connection:
        run(connection)
