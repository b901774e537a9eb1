"""The commands that start runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qscope.cli.options import At, RunId, RunIds, Settings

if TYPE_CHECKING:
    from qscope.cli.session import Session
    from qscope.client import Client, ExperimentHandle, RunHandle

_CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
_INTERRUPTED = 130

Detach = Annotated[
    bool, typer.Option("--detach", "-d", help="Leave the work to the running server, and return.")
]
Wait = Annotated[
    bool, typer.Option("--wait", help="Follow to the end, as it does when no server is running.")
]


def _follow_runs(session: "Session", client: "Client", runs: Sequence["RunHandle"], wait: bool) -> None:
    from qscope.cli.progress import follow

    for run in runs:
        session.say(f"Watch run {run.id} at {run.link}")
    if not (wait or client.connection.is_temporary):
        session.report_runs(runs)
        return
    try:
        follow(session, lambda: [run.refresh().info for run in runs])
    except KeyboardInterrupt:
        session.say("Pausing. Ctrl-C again exits at once.")
        for run in runs:
            if run.refresh().info.status in ("queued", "running") and not run.awaits_score():
                session.say(f"Run {run.id} is {run.pause().info.status}; go on with: qscope resume {run.id}")
        raise typer.Exit(_INTERRUPTED) from None
    try:
        for run in runs:
            run.wait()
    finally:
        session.report_runs(runs)


def train(
    session: "Session",
    source: Annotated[str, typer.Argument(metavar="ENV_OR_FILE", help="Such as CartPole-v1, or run.yaml.")],
    preset: Annotated[
        str | None, typer.Option(help="quick (the default), plain, dqn-2015, double-dqn-2016 or per-2016.")
    ] = None,
    settings: Settings = None,
    detach: Detach = False,
) -> None:
    """Train a run, and follow it to its end.

    Ctrl-C pauses it. The exit code is 1 if it fails.
    """
    from qscope.cli.request import Request

    path = Path(source)
    is_file = path.suffix.lower() in _CONFIG_SUFFIXES or (path.exists() and not path.is_dir())
    request = Request(path if is_file else None, settings, env=None if is_file else source, preset=preset)
    with request.sending() as config:
        client = session.connect(to_train=True, to_leave=detach)
        run = client.start(config)
    _follow_runs(session, client, [run], not detach)


def resume(session: "Session", run_ids: RunIds, wait: Wait = False) -> None:
    """Queue paused, stopped or failed runs again."""
    client = session.connect(to_train=True)
    _follow_runs(session, client, [run.resume() for run in list(map(client.run, run_ids))], wait)


def fork(
    session: "Session",
    run_id: RunId,
    settings: Settings = None,
    at: At = None,
    replay: Annotated[
        bool | None, typer.Option(help="Insist on the parent's replay, or leave it.", show_default=False)
    ] = None,
    wait: Wait = False,
) -> None:
    """Start a new run from a checkpoint.

    It goes on to total_steps, which counts from 0.
    """
    from qscope.cli.request import Request

    with Request(None, settings).sending() as changes:
        client = session.connect(to_train=True)
        run = client.run(run_id).fork(changes, at="last" if at is None else at, replay=replay)
    _follow_runs(session, client, [run], wait)


def experiment(
    session: "Session",
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE_OR_ID", help="A file with name, base, variants, grid or search, and seeds."
        ),
    ],
    settings: Settings = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the experiment of this id.")] = False,
    detach: Detach = False,
) -> None:
    """Run an experiment, or show one's results.

    Ctrl-C pauses it. The exit code is 1 if a run fails other than by diverging.
    """
    from qscope.cli.request import Request

    is_new = not source.isdecimal()
    if is_new:
        with Request(Path(source), settings).sending() as asked:
            client = session.connect(to_train=True, to_leave=detach)
            found = client.start_experiment({"name": Path(source).stem, **asked})
    else:
        found = session.connect(to_train=resume, to_leave=detach).experiment(int(source))
    if resume:
        found.resume()
    _follow_experiment(session, found, is_new or resume, detach)


def tune(
    session: "Session",
    run_id: RunId,
    trials: Annotated[int | None, typer.Option(help="30, unless --minutes is given.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Start no trial after this long.")] = None,
    detach: Detach = False,
) -> None:
    """Search for better settings than a run's.

    Ctrl-C pauses the search, which is an experiment.
    """
    found = session.connect(to_train=True, to_leave=detach).tune(run_id, trials=trials, minutes=minutes)
    _follow_experiment(session, found, True, detach)


def _follow_experiment(session: "Session", found: "ExperimentHandle", is_started: bool, detach: bool) -> None:
    from qscope.cli import tables
    from qscope.cli.progress import follow, follow_search

    if is_started:
        session.say(f"Watch experiment {found.id} at {found.link}")
    if is_followed := is_started and not detach:
        try:
            if found.info.search:
                follow_search(session, lambda: found.refresh().info)
            else:
                follow(session, lambda: found.refresh().info.runs)
        except KeyboardInterrupt:
            session.say("Pausing. Ctrl-C again exits at once.")
            session.say(f"Paused; go on with: qscope experiment {found.pause().id} --resume")
            raise typer.Exit(_INTERRUPTED) from None
        found.wait()
    summary = found.summary()
    session.report({**dict(found.info), "summary": summary}, lambda: tables.comparison(summary))
    has_no_winner = summary.search is not None and summary.search.best is None
    if is_followed and (has_no_winner or any(variant.failed for variant in summary.variants.values())):
        raise typer.Exit(1)
