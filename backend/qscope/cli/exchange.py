"""The commands that bring work in and take it out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from qscope.cli.options import At, RunId, failure

if TYPE_CHECKING:
    from qscope.cli.session import Session


def export(
    session: "Session",
    run_id: RunId,
    path: Annotated[
        Path,
        typer.Argument(
            metavar="[FILE_OR_FOLDER]",
            help="Such as run.zip, metrics.csv, episodes.csv, agent.safetensors, agent.onnx or play.mp4.",
            show_default=False,
        ),
    ] = Path(),
    format: Annotated[
        Literal["archive", "metrics", "episodes", "tensorboard", "safetensors", "onnx", "mp4", "gif"] | None,
        typer.Option("--format", "-f", help="By default it follows from the file's name, or is archive."),
    ] = None,
    at: At = None,
    episode: Annotated[int | None, typer.Option(help="For a video: a training episode, from 0.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="For a video with no --episode: the new episode's seed.")
    ] = None,
    start: Annotated[int | None, typer.Option(help="For a video: steps to skip.")] = None,
    end: Annotated[int | None, typer.Option(help="For a video: the step to end after.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a run, or a part of it, to a file."""
    run = session.connect().run(run_id)
    try:
        file = run.export(
            path, format, at=at, episode=episode, overwrite=force, seed=seed, start=start, end=end
        )
    except FileExistsError as error:
        raise failure(f"{error.filename or error} exists; --force replaces it") from None
    size = file.stat().st_size
    session.report({"path": str(file), "size_bytes": size}, lambda: f"Wrote {file} ({size:,} bytes).")


def import_run(
    session: "Session",
    path: Annotated[
        Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="A zip or an agent.")
    ],
    env: Annotated[str | None, typer.Option(help="What a Stable-Baselines3 model was trained on.")] = None,
) -> None:
    """Import an archive, an agent file or a Stable-Baselines3 DQN."""
    run = session.connect().import_run(path, env)
    if run.info.notes:
        session.say(run.info.notes)
    session.report_runs([run if run.info.status == "failed" else run.wait()])
