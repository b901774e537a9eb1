"""The `qscope` command.

Commands import what they need themselves: --help stays instant, and workers, which import this
package again when they are spawned, load nothing of the server.
"""

from collections.abc import Callable

import typer

from qscope.cli import exchange, runs, training
from qscope.cli.options import with_session
from qscope.cli.serve import serve

app = typer.Typer(
    help="Train a DQN agent and watch it learn.",
    epilog="Commands use the running server. With none, they serve for as long as they last.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve)
_COMMANDS: dict[str, Callable[..., None]] = {
    "train": training.train,
    "list": runs.list_runs,
    "show": runs.show,
    "pause": runs.pause,
    "resume": training.resume,
    "stop": runs.stop,
    "fork": training.fork,
    "delete": runs.delete,
    "evaluate": runs.evaluate,
    "experiment": training.experiment,
    "tune": training.tune,
    "export": exchange.export,
    "import": exchange.import_run,
}
for name, command in _COMMANDS.items():
    app.command(name)(with_session(command))
