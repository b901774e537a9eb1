"""One command's server connection and terminal. Results go to stdout, and all else to stderr."""

import io
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from pydantic_core import to_jsonable_python
from rich.console import Console, RenderableType

from qscope.cli.options import failure
from qscope.cli.tables import outcome, printable
from qscope.client import Client, ClientError, RunHandle

_WIDTH_OF_A_PIPE = 10_000  # so that no line is cut or folded


def _console(stderr: bool) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")  # a Windows code page has no ε
    width = None if stream.isatty() else _WIDTH_OF_A_PIPE
    return Console(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


class Session:
    def __init__(
        self, as_json: bool, data_dir: Path | None, url: str | None, imports: list[str] | None
    ) -> None:
        self._as_json, self._data_dir, self._url, self._imports = as_json, data_dir, url, imports or []
        self._client: Client | None = None
        self.is_interactive = sys.stdin.isatty()
        self.out, self.err = _console(stderr=False), _console(stderr=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._client:
            self._client.close()
        if isinstance(error, ClientError):
            raise failure(*printable(str(error)).splitlines())
        if isinstance(error, OSError) and error.filename:
            raise failure(f"{error.filename}: {error.strerror}")

    def connect(self, *, to_train: bool = False, to_leave: bool = False) -> Client:
        """Only a command that trains lets queued runs start. One that leaves them behind needs a server."""
        self._client = client = Client(
            self._url,
            data_dir=self._data_dir,
            own_server=None if to_leave else "training" if to_train else "idle",
            imports=self._imports,
        )
        if self._imports and not client.connection.is_own:
            self.say("A server is running already, so its own --import applies, and not this one.")
        return client

    def say(self, text: str) -> None:
        self.err.print(printable(text), soft_wrap=True)

    def report(self, result: object, for_people: Callable[[], RenderableType]) -> None:
        if self._as_json:
            print(json.dumps(to_jsonable_python(result, by_alias=True, inf_nan_mode="null"), indent=2))
        else:
            shown = for_people()
            self.out.print(
                printable(shown) if isinstance(shown, str) else shown, soft_wrap=isinstance(shown, str)
            )

    def report_runs(self, runs: Sequence[RunHandle]) -> None:
        """In JSON, one run is an object and several are a list."""
        infos = [run.info for run in runs]
        self.report(infos[0] if len(infos) == 1 else infos, lambda: "\n".join(map(outcome, infos)))
