"""The `qscope` command.

Commands import what they need themselves: --help stays instant, and workers, which import this
module again when they are spawned, load nothing of the server.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


@app.callback()
def main() -> None:
    """Train a DQN agent and watch it learn."""


def _option(name: str, text: str, **more: Any) -> Any:
    variable = "QSCOPE_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", help=f"{text} [{variable}]", show_default=False, **more)


@app.command()
def serve(
    host: Annotated[str | None, _option("host", "The address to listen on; 127.0.0.1 by default.")] = None,
    port: Annotated[int | None, _option("port", "8000 by default; 0 takes any free port.")] = None,
    data_dir: Annotated[
        Path | None, _option("data-dir", "Where the database and the token are kept.")
    ] = None,
    database_url: Annotated[
        str | None, _option("database-url", "Such as postgresql://user@host/name.")
    ] = None,
    imports: Annotated[
        list[str] | None,
        _option(
            "import",
            "Code that registers your environments or networks; repeatable.",
            metavar="FILE_OR_MODULE",
        ),
    ] = None,
    allowed_hosts: Annotated[
        list[str] | None,
        _option(
            "allowed-host",
            "A further name by which browsers reach the server; repeatable.",
            metavar="HOST[:PORT]",
        ),
    ] = None,
    no_browser: Annotated[bool, _option("no-browser", "Do not open the dashboard.")] = False,
    demo: Annotated[bool, _option("demo", "Start a CartPole run if there are no runs.")] = False,
) -> None:
    """Serve the dashboard and the API, and train runs."""
    given = {name: value for name, value in locals().items() if value is not None and value is not False}

    from pydantic import ValidationError

    from qscope.api import server
    from qscope.service.settings import Settings
    from qscope.store.errors import StartupError

    try:
        settings = Settings(**given)
    except ValidationError as error:
        raise SystemExit("\n".join(f"qscope: {e['loc'][0]}: {e['msg']}" for e in error.errors())) from None
    try:
        server.serve(settings)
    except StartupError as error:
        raise SystemExit(f"qscope: {error}") from None
