"""A PostgreSQL server of the caller's own, on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from tests.support.programs import find_program
from tests.support.waiting import free_port


class Postgres:
    def __init__(self, port: int = 0) -> None:
        initdb = find_program("initdb")
        assert initdb, "PostgreSQL is not installed"
        self._programs = initdb.parent
        self._port = port or free_port()
        self._numbers = itertools.count()
        # It refuses to run as root, and no other user can reach pytest's own folders.
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="qscope-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL)

    def __enter__(self) -> Self:
        self._run(
            "initdb", "-D", "data", "-U", "qscope", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"
        )
        self.start()
        return self

    def __exit__(self, *_error: object) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options, "--wait")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate", "--wait")

    def new_database(self, name: str = "") -> str:
        """The URL of an empty one."""
        name = name or f"test_{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self._port), "-U", "qscope", name)
        return f"postgresql://qscope@127.0.0.1:{self._port}/{name}"
