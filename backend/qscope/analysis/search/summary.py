"""What a search has found, and whether that held up on fresh seeds."""

from collections.abc import Iterator

from qscope.analysis.figures import figure
from qscope.analysis.search.ranking import score_of, trials_among, winner_among
from qscope.analysis.seeds import ENOUGH_SEEDS
from qscope.config.experiments.search import BEST, START, Search
from qscope.protocol.rest.comparison import BestTrial, Pair, SearchSummary, Summary, TrialSummary
from qscope.protocol.rest.resources import Experiment, Run, SearchState, Trial


def add_search(summary: Summary, experiment: Experiment) -> Summary:
    """`summary` compares the start and the winner on the experiment's seeds, and so holds no trial."""
    from qscope.analysis.search.study import importances

    asked, state = experiment.request.search, experiment.search
    assert asked and state
    trials = [_describe(trial, run) for trial, run in trials_among(experiment.runs)]
    by_number = {trial.number: trial for trial in trials}
    is_over = state.status in ("finished", "stopped")
    confirming = [run for run in experiment.runs if not run.trial]
    is_confirmed = bool(confirming) and all(_is_scored(run, summary.settled) for run in confirming)
    # Until the search is over, a pruned trial is only waiting to be overtaken.
    winner = state.winner or winner_among([run for run in experiment.runs if not run.pruned])
    best = None
    if winner:
        fresh, own = summary.variants.get(BEST), by_number.get(winner.number)
        best = BestTrial(
            trial=winner.number,
            changes=winner.changes,
            score=own.score if own else None,
            mean=fresh.mean if fresh else None,
            interval=fresh.interval if fresh else None,
            settled=is_confirmed,
        )
    pair = next((each for each in summary.pairs if (each.variant, each.against) == (BEST, START)), None)
    pair = pair if is_confirmed else None
    ended = [trial for trial in trials if trial.state in ("completed", "pruned")]
    search = SearchSummary(
        space=asked.space,
        trials=trials,
        best=best,
        difference=pair.difference if pair else None,
        outcome=pair.outcome if pair else None,
        verdict=_verdict(pair, summary) if pair else _without_verdict(state, summary.settled),
        importances=importances(asked.space, experiment.runs),
        steps=sum(trial.step for trial in ended),
        full_steps=sum(trial.total_steps for trial in ended),
    )
    notes = [*_notes(asked, state, trials), *summary.notes]
    return summary.model_copy(
        update={"search": search, "settled": summary.settled and is_over, "notes": notes}
    )


def _is_scored(run: Run, is_at_rest: bool) -> bool:
    """A run that diverged has failed before its score is in. One that was stopped is no fair test."""
    return run.status == "completed" or (run.status == "failed" and is_at_rest)


def _describe(trial: Trial, run: Run) -> TrialSummary:
    return TrialSummary(
        number=trial.number,
        run_id=run.id,
        state="pruned" if run.pruned else "diverged" if run.diverged else run.status,
        changes=trial.changes,
        step=run.step,
        total_steps=run.config.total_steps,
        score=score_of(run),
        pruned_at=trial.returns[-1] if run.pruned else None,
    )


def _verdict(pair: Pair, summary: Summary) -> str:
    best, start = summary.variants[BEST], summary.variants[START]
    assert pair.difference and best.mean is not None and start.mean is not None
    opening = {
        "higher": "The best trial's settings beat the starting ones",
        "lower": "The best trial's settings did worse than the starting ones",
        "unclear": "The best trial's settings are not clearly better than the starting ones",
        "too_few": f"It takes {ENOUGH_SEEDS} seeds a side to tell which settings are better",
    }[pair.outcome]
    interval = pair.difference.interval
    margin = f" (95% interval {figure(interval[0])} to {figure(interval[1])})" if interval else ""
    return (
        f"{opening}. On fresh seeds they scored {figure(best.mean)} against {figure(start.mean)}, "
        f"a difference of {figure(pair.difference.value)}{margin}."
    )


def _without_verdict(state: SearchState, is_at_rest: bool) -> str:
    if state.status == "stopped":
        return "The search was stopped, so nothing has been checked on fresh seeds."
    if state.status != "finished":
        return "After the trials, the best settings and the starting ones are run on fresh seeds."
    if not state.winner:
        return "No trial reached a score, so there is no winner."
    if is_at_rest:
        return "There is no verdict, as runs on the fresh seeds were stopped, failed or deleted."
    return "The best trial's settings and the starting ones are being run on fresh seeds."


def _notes(asked: Search, state: SearchState, trials: list[TrialSummary]) -> Iterator[str]:
    if state.status == "finished" and state.started == state.trials < (asked.trials or 0):
        yield f"The search ended after {state.started} of {asked.trials} trials, with nothing left to try."
    if state.status == "searching" and (paused := [each.number for each in trials if each.state == "paused"]):
        yield f"Trial {paused[0]} is paused. No winner is chosen until it is resumed, stopped or deleted."
    if failed := [trial.number for trial in trials if trial.state == "failed"]:
        yield (
            f"Failed: {len(failed)} of {len(trials)} trials, which count as bad. "
            f"The page of trial {failed[0]} says why."
        )
