"""`qscope serve`."""

from pathlib import Path
from typing import Annotated

from qscope.cli.options import explaining_bad_settings, failure, variable_option


def serve(
    host: Annotated[
        str | None, variable_option("host", "The address to listen on; 127.0.0.1 by default.")
    ] = None,
    port: Annotated[int | None, variable_option("port", "8000 by default; 0 takes any free port.")] = None,
    data_dir: Annotated[
        Path | None, variable_option("data-dir", "Where the database and the token are kept.")
    ] = None,
    database_url: Annotated[
        str | None, variable_option("database-url", "Such as postgresql://user@host/name.")
    ] = None,
    imports: Annotated[
        list[str] | None,
        variable_option(
            "import",
            "Code that registers your environments or networks; repeatable.",
            metavar="FILE_OR_MODULE",
        ),
    ] = None,
    allowed_hosts: Annotated[
        list[str] | None,
        variable_option(
            "allowed-host",
            "A further name by which browsers reach the server; repeatable.",
            metavar="HOST[:PORT]",
        ),
    ] = None,
    ray: Annotated[
        str | None,
        variable_option("ray", "Run workers on this Ray cluster: HOST:PORT, or auto.", metavar="ADDRESS"),
    ] = None,
    no_browser: Annotated[bool, variable_option("no-browser", "Do not open the dashboard.")] = False,
    demo: Annotated[bool, variable_option("demo", "Start a CartPole run if there are no runs.")] = False,
) -> None:
    """Serve the dashboard and the API, and train runs."""
    given = {name: value for name, value in locals().items() if value is not None and value is not False}

    from qscope.api import server
    from qscope.errors import StartupError
    from qscope.service.settings import Settings

    try:
        with explaining_bad_settings():
            settings = Settings(**given)
        server.serve(settings)
    except StartupError as error:
        raise failure(str(error)) from None
