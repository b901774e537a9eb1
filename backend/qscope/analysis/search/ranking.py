"""Putting trials in order, from best to worst."""

from collections.abc import Sequence

from qscope.protocol.rest.resources import Run, Trial

_BAD, _PRUNED, _COMPLETED = range(3)


def trials_among(runs: Sequence[Run]) -> list[tuple[Trial, Run]]:
    return [(run.trial, run) for run in runs if run.trial]


def score_of(run: Run) -> float | None:
    """Only a trial that trained to its end has one, whatever a diverged or stopped one scored as it stood."""
    return run.final_score if run.status == "completed" else None


def standing(trial: Trial, run: Run) -> tuple[float, ...] | None:
    """Higher is better. None for a trial that is unfinished, or that someone stopped.

    Training scores and final scores are never compared: a pruned trial stands by how far it got.
    """
    returns = [value for value in trial.returns if value is not None]
    if (score := score_of(run)) is not None:
        return _COMPLETED, score, sum(returns)  # where scores are capped, the quicker learner wins a tie
    if run.pruned:
        return _PRUNED, len(trial.returns), returns[-1]
    return (_BAD,) if run.status in ("completed", "failed") else None


def winner_among(runs: Sequence[Run]) -> Trial | None:
    """A pruned trial wins only if none completed, as when those ahead of it went on to diverge."""
    ranked = [(rank, trial) for trial, run in trials_among(runs) if (rank := standing(trial, run))]
    rank, trial = max(ranked, key=lambda each: each[0], default=((_BAD,), None))
    return None if rank == (_BAD,) else trial
