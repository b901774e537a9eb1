"""What the commands' signatures have in common."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer


def failure(*lines: str) -> typer.Exit:
    for line in lines:
        typer.echo(f"qscope: {line}", err=True)
    return typer.Exit(1)


def variable_option(name: str, text: str, **more: Any) -> Any:
    variable = "QSCOPE_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", help=f"{text} [{variable}]", show_default=False, **more)


def _read_at(text: str) -> int | str:
    from qscope.config.reading.numerals import read_number  # only now, so that --help stays quick

    if text in ("last", "best"):
        return text
    try:
        return int(read_number(text, whole=True))
    except ValueError:
        raise typer.BadParameter("should be a step, last or best") from None


RunId = Annotated[int, typer.Argument(metavar="RUN", help="A run's id.")]
RunIds = Annotated[list[int], typer.Argument(metavar="RUN...", help="The ids of runs.")]
At = Annotated[
    Any, typer.Option(parser=_read_at, metavar="STEP|last|best", help="The checkpoint; by default the last.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", "-s", metavar="KEY=VALUE", help="Such as optimizer.lr=1e-4; repeatable."),
]


def _shared(
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    data_dir: Annotated[Path | None, variable_option("data-dir", "Whose server to use.")] = None,
    url: Annotated[str | None, variable_option("url", "Another server; see also QSCOPE_TOKEN.")] = None,
    imports: Annotated[
        list[str] | None,
        variable_option("import", "Your code, if no server is running.", metavar="FILE_OR_MODULE"),
    ] = None,
) -> None:
    """The options of every command that talks to a server."""


def with_session(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's first parameter, a `Session`, with the options that make one."""
    shared = inspect.signature(_shared).parameters
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**given: Any) -> None:
        from qscope.cli.session import Session

        with explaining_bad_settings(), Session(**{name: given.pop(name) for name in shared}) as session:
            command(session, **given)

    run.__signature__ = signature = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in signature.parameters.items()}
    return run


@contextmanager
def explaining_bad_settings() -> Iterator[None]:
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as error:
        if error.title != "Settings":
            raise
        raise failure(*(f"{each['loc'][0]}: {each['msg']}" for each in error.errors())) from None
