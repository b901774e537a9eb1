"""A request as the command line gives it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qscope.client import ApiError, ClientError
from qscope.config.limits import MAX_YAML_BYTES
from qscope.config.reading.files import apply_setting, locate, parse_config
from qscope.config.resolving import check_plain_data
from qscope.errors import InputError, Problem


class Request:
    """Settings from a file and from --set."""

    def __init__(self, path: Path | None, settings: Sequence[str] | None, **first: Any) -> None:
        self._path, self._content = path, b""
        self._overridden = [setting.partition("=")[0].strip() for setting in settings or ()]
        self.values: dict[str, Any] = {}
        if path:
            with path.open("rb") as file, _reading(str(path)):
                self._content = file.read(MAX_YAML_BYTES + 1)
                self.values = parse_config(self._content)
        given = {key: value for key, value in first.items() if value is not None}
        self.values |= given
        self._overridden += given
        for setting in settings or ():
            with _reading(f"--set {setting}"):
                apply_setting(self.values, setting)

    @contextmanager
    def sending(self) -> Iterator[dict[str, Any]]:
        """A refusal names the file's line, unless the command line gave that setting."""
        try:
            check_plain_data(self.values)
            yield self.values
        except (ApiError, InputError) as error:
            if not error.problems:
                raise
            raise ClientError("\n".join(map(self._explain, error.problems))) from error

    def _explain(self, problem: Problem) -> str:
        is_overridden = any(f"{problem.field}.".startswith(f"{key}.") for key in self._overridden)
        if is_overridden or not self._path:
            return str(problem) if problem.field else problem.cause
        (located,) = locate([problem], self._content)
        return f"{self._path}: {located if located.field else located.cause}"


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ClientError(f"{source}: {error}") from error
