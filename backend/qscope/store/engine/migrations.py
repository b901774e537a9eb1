"""Bring a database up to this version's tables."""

from pathlib import Path

from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from alembic import command
from qscope.errors import StartupError

_PACKAGE = Path(__file__).resolve().parents[2]


def alembic_config(connection: Connection) -> Config:
    in_wheel, in_checkout = _PACKAGE / "alembic", _PACKAGE.parents[1] / "alembic"
    scripts = in_wheel if in_wheel.is_dir() else in_checkout
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config


def migrate(connection: Connection) -> None:
    config = alembic_config(connection)
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    current = MigrationContext.configure(connection).get_current_revision()
    if current is not None and current not in known:
        raise StartupError(
            f"the database is newer than this qscope (its schema is revision {current}); "
            "upgrade qscope, or choose another --data-dir or --database-url"
        )
    command.upgrade(config, "head")
