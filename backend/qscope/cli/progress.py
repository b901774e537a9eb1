"""Following runs until they end: a bar on a terminal, and a line now and then in a log."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from statistics import harmonic_mean

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from qscope.analysis.search.ranking import score_of
from qscope.cli.session import Session
from qscope.cli.tables import duration, number
from qscope.client.waiting import wait_until
from qscope.protocol.rest.resources import Experiment, Run

_ENDED = ("completed", "stopped", "failed")
_SECONDS_BETWEEN_LINES = 10
_SPEEDS_AVERAGED = 25  # five seconds of them, or the time left would jump about

_Reading = tuple[float, float, str, bool]  # done, in all, the state in words, and whether it has ended


def _state(runs: Sequence[Run], speed: float) -> str:
    if len(runs) == 1:
        parts = [
            f"step {runs[0].step:,}/{runs[0].config.total_steps:,}",
            f"score {number(runs[0].recent_return)}",
        ]
    else:
        parts = [f"{sum(run.status in _ENDED for run in runs)}/{len(runs)} runs"]
    if speed:
        to_come = sum(run.config.total_steps - run.step for run in runs if run.status not in _ENDED)
        parts += [f"{speed:,.0f} steps/s", f"{duration(to_come / speed)} left"]
    elif waiting := next((run for run in runs if run.status not in _ENDED), None):
        parts.append(_activity(waiting))
    return "  ".join(parts)


def _activity(run: Run) -> str:
    if run.status == "running":
        return run.activity or "starting"
    return f"waiting for {run.waiting_for}" if run.waiting_for else run.error or run.status


def follow(session: Session, fetch_runs: Callable[[], Sequence[Run]]) -> None:
    """A paused run is waited for too, since whoever paused it in the dashboard can resume it there."""
    speeds: deque[float] = deque(maxlen=_SPEEDS_AVERAGED)

    def poll() -> _Reading:
        runs = fetch_runs()
        if speed := sum(run.steps_per_second or 0 for run in runs if run.status == "running"):
            speeds.append(speed)
        state = _state(runs, speed and harmonic_mean(speeds))
        done, total = sum(run.step for run in runs), sum(run.config.total_steps for run in runs)
        return done, total, state, all(run.status in _ENDED for run in runs)

    _show(session, poll)


def follow_search(session: Session, fetch: Callable[[], Experiment]) -> None:
    """Through its trials, and then its runs on fresh seeds."""

    def poll() -> _Reading:
        experiment = fetch()
        search, runs = experiment.search, experiment.runs
        assert search
        scores = [score_of(run) for run in runs if run.trial]
        best = max((score for score in scores if score is not None), default=None)
        ended = search.started - sum(run.status not in _ENDED for run in runs if run.trial)
        share = max(ended / search.trials, search.seconds / 60 / (search.minutes or math.inf))
        state = f"{ended} trials  {sum(run.pruned for run in runs)} pruned  best {number(best)}"
        return min(share, 1), 1, state, search.status in ("finished", "stopped")

    _show(session, poll)
    if any(not run.trial for run in fetch().runs):
        session.say("Running the best settings and the starting ones on fresh seeds.")
        follow(session, lambda: [run for run in fetch().runs if not run.trial])


def _show(session: Session, poll: Callable[[], _Reading]) -> None:
    columns = BarColumn(bar_width=None), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    is_terminal, next_line = session.err.is_terminal, 0.0
    with Progress(*columns, console=session.err, disable=not is_terminal, auto_refresh=False) as bar:
        task = bar.add_task("")

        def show() -> bool:
            nonlocal next_line
            done, total, state, has_ended = poll()
            bar.update(task, completed=done, total=total, description=state, refresh=True)
            if not is_terminal and (has_ended or time.monotonic() >= next_line):
                session.say(f"{done / max(total, 1):4.0%}  {state}")
                next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            return has_ended

        wait_until(show, "training")
