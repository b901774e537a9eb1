import os
import shutil
from contextlib import closing

import pytest
from sqlalchemy.orm import Session

from qscope.service.settings import Settings
from qscope.store import audience
from qscope.store.engine.database import Database
from qscope.store.engine.sqlite_files import recover_misplaced

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs file modes, and a ? in a name")


def save_token(database, token):
    with Session(database.backend.writer) as session, session.begin():
        audience.set_token(session, token)


def saved_token(path):
    with closing(Database(path)) as database, Session(database.backend.reader) as session:
        return audience.get_token(session)


def modes(folder):
    return {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}


@pytest.mark.parametrize("name", ["why?", "a?b=c", "my%20runs", "100% #1"])
def test_the_database_is_inside_its_data_dir(tmp_path, name):
    Database(Settings(data_dir=tmp_path / name).database_address).close()
    assert [each.name for each in tmp_path.iterdir()] == [name]
    assert (tmp_path / name / "qscope.db").stat().st_size


@pytest.mark.parametrize(("name", "misplaced"), [("why?", "why"), ("my%20runs", "my runs/qscope.db")])
def test_a_misplaced_database_is_brought_back_with_its_last_writes(tmp_path, name, misplaced):
    misplaced, path = tmp_path / misplaced, tmp_path / name / "qscope.db"
    for file in (misplaced, path):
        file.parent.mkdir(exist_ok=True)
    with closing(Database(tmp_path / "live")) as database:
        save_token(database, "only in the write-ahead log")
        for suffix in ("", "-wal"):  # as a server that is killed leaves them
            shutil.copy(tmp_path / f"live{suffix}", f"{misplaced}{suffix}")

    recover_misplaced(path)
    assert saved_token(path) == saved_token(misplaced) == "only in the write-ahead log"

    with closing(Database(path)) as database:
        save_token(database, "newer")
    recover_misplaced(path)
    assert saved_token(path) == "newer"


def test_the_files_are_private_even_those_that_were_there(tmp_path):
    private = dict.fromkeys(["qscope.db", "qscope.db-wal", "qscope.db-shm", "qscope.db.lock"], 0o600)
    with closing(Database(tmp_path / "new" / "qscope.db")):
        assert modes(tmp_path / "new") == private
        shutil.copytree(tmp_path / "new", tmp_path / "old")
    for file in (tmp_path / "old").iterdir():
        file.chmod(0o644)
    with closing(Database(tmp_path / "old" / "qscope.db")):
        assert modes(tmp_path / "old") == private
