"""Results as people read them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from rich.console import Group, RenderableType
from rich.table import Column, Table

from qscope.config.paths import describe_settings, flatten
from qscope.protocol.rest.comparison import SearchSummary, Summary
from qscope.protocol.rest.resources import Checkpoint, Evaluation, Run


def printable(text: str) -> str:
    """Notes and errors are other people's text, which may not steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _table(headings: str, rows: Iterable[Sequence[object]], show_header: bool = True) -> Table:
    """A heading that ends in > is that of a column of numbers."""
    columns = (
        Column(heading.rstrip(">"), justify="right" if heading.endswith(">") else "left", overflow="fold")
        for heading in headings.split("|")
    )
    table = Table(*columns, box=None, pad_edge=False, show_header=show_header)
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    return table


def list_of_runs(runs: Iterable[Run]) -> Table:
    rows = (
        (
            run.id,
            run.name,
            run.config.env,
            run.shown_status,
            f"{run.step:,}",
            run.shown_total,
            number(run.recent_return),
            number(run.final_score),
        )
        for run in runs
    )
    return _table("Id>|Name|Environment|Status|Step>|Of>|Recent>|Final>", rows)


def _repeats(distinct: int | None, episodes: int) -> str:
    return f" ({distinct} distinct of {episodes} episodes)" if distinct and distinct < episodes else ""


def _final_score(run: Run) -> str:
    return number(run.final_score) + _repeats(run.final_distinct_episodes, run.final_episodes)


def outcome(run: Run) -> str:
    score = "" if run.final_score is None else f" Its final score is {_final_score(run)}."
    return f"Run {run.id} is {run.shown_status} at step {run.step:,}.{score}"


def details(run: Run, checkpoints: Sequence[Checkpoint]) -> Group:
    fields = {
        "Run": f"{run.id}: {run.name}",
        "Status": run.shown_status + (f", waiting for {run.waiting_for}" if run.waiting_for else ""),
        "Error": run.error,
        "Step": f"{run.step:,} of {run.shown_total}",
        "Trained for": duration(run.train_seconds),
        "Recent score": number(run.recent_return),
        "Final score": _final_score(run),
        "Forked from": run.parent and f"{run.parent.name}, at step {run.parent.step:,}",
        "Tags": ", ".join(run.tags),
        "Notes": run.notes,
    }
    settings = run.watched.config if run.watched else flatten(run.config.model_dump(exclude_none=True))
    saved = (
        (
            f"{each.step:,}",
            number(each.score),
            ", ".join(m for m in ("best", "full", "pinned") if getattr(each, m)),
        )
        for each in checkpoints
    )
    return Group(
        _table("|", ((name, value) for name, value in fields.items() if value), show_header=False),
        "",
        _table("Setting|Value", settings.items()),
        "",
        _table("Checkpoint at>|Score>|", saved),
    )


def scores(evaluation: Evaluation) -> str:
    played = f"{evaluation.episodes} episodes of step {evaluation.step:,}, at ε = {evaluation.epsilon:g}"
    played += _repeats(evaluation.distinct_episodes, evaluation.episodes)
    return f"Mean {number(evaluation.mean)} over {played}:\n{' '.join(map(number, evaluation.returns))}"


def comparison(summary: Summary) -> Group:
    rows = (
        (
            label,
            len(variant.scores),
            number(variant.mean),
            " to ".join(map(number, variant.interval or ())) or "-",
            number(variant.iqm),
        )
        for label, variant in summary.variants.items()
    )
    parts: list[RenderableType] = (
        [_table("Variant|Seeds>|Mean>|95% interval>|IQM>", rows)] if summary.order else []
    )
    if summary.search:
        parts = [*_search(summary.search), "", *parts, summary.search.verdict]
    error = summary.experiment and summary.experiment.search and summary.experiment.search.error
    return Group(*parts, *map(printable, [*summary.notes, *([error] if error else [])]))


def _search(search: SearchSummary) -> Iterator[RenderableType]:
    rows = (
        (
            trial.number,
            trial.run_id,
            trial.state,
            f"{trial.step:,}",
            number(trial.score),
            describe_settings(trial.changes),
        )
        for trial in search.trials
    )
    yield _table("Trial>|Run>|State|Step>|Score>|Settings", rows)
    yield ""
    if search.steps < search.full_steps:
        yield f"Pruning saved {1 - search.steps / search.full_steps:.0%} of the trials' steps."
    if shares := [f"{path} {share:.0%}" for path, share in search.importances.items()]:
        yield printable(f"What mattered: {', '.join(shares)}.")
    if search.best:
        yield printable(f"The best is trial {search.best.trial}: {describe_settings(search.best.changes)}")
