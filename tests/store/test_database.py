import asyncio
import os
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from qscope.errors import StartupError, UnavailableError
from qscope.service.runs.janitor import Janitor
from qscope.store import runs
from qscope.store.engine.database import Database
from qscope.store.models import Base
from tests.support.records import make_plan, save, start_run


def test_migrations_equal_the_models(session):
    assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


def test_a_newer_database_is_refused(database_url):
    with closing(Database(database_url)) as database, database.backend.writer.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StartupError, match="newer than this qscope"):
        Database(database_url)


def test_a_second_server_is_kept_out_until_the_first_has_gone(database_url):
    with closing(Database(database_url)), pytest.raises(StartupError, match="another qscope server"):
        Database(database_url)
    Database(database_url).close()


@pytest.mark.parametrize(
    ("url", "cause"),
    [("nonsense", "should look like"), ("mysql://127.0.0.1/x", "not mysql"), ("sqlite://", "needs a file")],
)
def test_a_bad_url_is_explained(url, cause):
    with pytest.raises(StartupError, match=cause):
        Database(url)


def test_a_file_that_is_no_database_is_explained(tmp_path):
    (tmp_path / "notes.db").write_text("not a database" * 100)
    with pytest.raises(StartupError, match="not a database"):
        Database(f"sqlite:///{tmp_path}/notes.db")


def test_runs_get_no_room_once_the_disk_is_down_to_its_reserve(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/qscope.db", disk_reserve=2**60)) as database:
        with pytest.raises(UnavailableError, match="the disk is full"):
            database.room_for_runs()
        assert asyncio.run(database.write(start_run)) == 1  # other writes, such as deleting, are still tried


def test_a_failed_write_leaves_nothing_and_tells_nobody(database_url):
    def create_and_fail(session):
        runs.create(session, make_plan())
        raise ZeroDivisionError

    async def scenario(database):
        heard = []
        database.listen(heard.append)
        with pytest.raises(ZeroDivisionError):
            await database.write(create_and_fail)
        assert (heard, await database.read(runs.count_by_status)) == ([], {})

    with closing(Database(database_url)) as database:
        asyncio.run(scenario(database))


def test_deleting_a_run_gives_its_space_back(database_url, tmp_path):
    def size(session):
        if database_url.startswith("sqlite"):
            return sum(path.stat().st_size for path in tmp_path.glob("qscope.db*"))
        return session.scalar(text("SELECT pg_total_relation_size('blobs')"))

    async def scenario(database):
        run_id = await database.write(start_run)
        await database.write(save, run_id, 1000, os.urandom(20 * 2**20))
        assert await database.read(size) > (await database.read(runs.get, run_id)).size_bytes > 20 * 2**20
        await Janitor(database).delete_run(run_id)
        assert await database.read(size) < 2**20

    with closing(Database(database_url)) as database:
        asyncio.run(scenario(database))
