"""The commands that look at runs, or end them."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from qscope.cli.options import At, RunId, RunIds

if TYPE_CHECKING:
    from qscope.cli.session import Session


def list_runs(
    session: "Session",
    status: Annotated[
        list[str] | None, typer.Option(help="Such as running or completed; repeatable.")
    ] = None,
    search: Annotated[str | None, typer.Option(help="Text in the name, env, tags or notes.")] = None,
) -> None:
    """List runs, oldest first."""
    from qscope.cli.tables import list_of_runs

    statuses: list[Any] = status or []  # the server checks them
    runs = [run.info for run in session.connect().runs(*statuses, search=search)]
    session.report(runs, lambda: list_of_runs(runs) if runs else "There are no such runs.")


def show(session: "Session", run_id: RunId) -> None:
    """Show a run with its settings and checkpoints."""
    from qscope.cli.tables import details

    run = session.connect().run(run_id)
    saved = run.checkpoints()
    session.report({**dict(run.info), "checkpoints": saved}, lambda: details(run.info, saved))


def pause(session: "Session", run_ids: RunIds) -> None:
    """Save runs and end their workers."""
    session.report_runs([run.pause() for run in list(map(session.connect().run, run_ids))])


def stop(session: "Session", run_ids: RunIds) -> None:
    """End runs where they are, and score them."""
    runs = [run.stop() for run in list(map(session.connect().run, run_ids))]
    session.report_runs([run.wait() for run in runs])


def delete(
    session: "Session",
    run_ids: RunIds,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even on a terminal.")] = False,
) -> None:
    """Delete runs for good. Their forks are unharmed."""
    runs = list(map(session.connect().run, dict.fromkeys(run_ids)))
    if not yes and session.is_interactive:
        typer.confirm(f"Delete {', '.join(repr(run.info.name) for run in runs)}?", abort=True, err=True)
    for run in runs:
        run.delete()
    session.report(
        {"deleted": [run.id for run in runs]}, lambda: "\n".join(f"Run {run.id} is deleted." for run in runs)
    )


def evaluate(
    session: "Session",
    run_id: RunId,
    episodes: Annotated[int | None, typer.Option(help="20 by default; 10 on Atari.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="Of the first episode; the final score's by default.")
    ] = None,
    epsilon: Annotated[float | None, typer.Option(help="The run's evaluation.epsilon by default.")] = None,
    at: At = None,
) -> None:
    """Score a checkpoint."""
    from qscope.cli.tables import scores

    evaluation = session.connect().run(run_id).evaluate(episodes, seed, epsilon, "last" if at is None else at)
    session.report(evaluation, lambda: scores(evaluation))
