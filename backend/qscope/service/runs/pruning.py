"""Stopping hopeless trials: asynchronous successive halving (Li et al. 2020).

A trial is judged by its training scores, in the transaction that stores them. Evaluations would come too
late, since they wait for spare time and a short run can end before its first one does.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.analysis.figures import figure
from qscope.store.events import HaltRequested, publish
from qscope.store.models import ExperimentRow, RunRow
from qscope.store.queries import fetch
from qscope.store.records import episodes, log

# A trial that leads at one rung tends to lead at the next, and early trials have few rivals. So far more than
# a quarter go on, and anything gentler saves under half the steps of a search of thirty.
_RUNGS = (0.2, 0.3, 0.5)  # as shares of total_steps
_KEPT = 0.25


def judge(session: Session, run_id: int) -> None:
    """Hold a trial against the others at each rung that it has newly passed."""
    run = fetch(session, RunRow, run_id)
    while (trial := run.trial) and not run.halt_request and (rung := len(trial.returns)) < len(_RUNGS):
        step = round(_RUNGS[rung] * run.config.total_steps)
        if run.step < step:
            return
        has_learned = step >= 1.5 * run.config.learning_starts
        value = episodes.mean_between(session, run, step // 2, step) if has_learned else None
        others = _values_at(session, run, rung)
        if rung > 0:  # where most trials sit at the lowest score, they would keep each other going
            others = [other for other in others if other != value]
        run.trial = trial.model_copy(update={"returns": [*trial.returns, value]})
        search = fetch(session, ExperimentRow, run.experiment_id or 0).request.search
        if value is not None and search and search.prune:
            from qscope.analysis.search.study import should_prune

            if should_prune(value, others, _KEPT):
                run.pruned, run.halt_request = True, "stopped"
                ahead = sum(other > value for other in others)
                text = (
                    f"Pruned: its training score by step {step:,} was {figure(value)}, "
                    f"behind {ahead} of the trials that had come as far."
                )
                log.note(session, run, "pruned", text)
                publish(session, HaltRequested(run_id))


def _values_at(session: Session, run: RunRow, rung: int) -> list[float]:
    """A trial that went on to diverge sets no standard."""
    query = select(RunRow.trial).filter_by(experiment_id=run.experiment_id, diverged=False)
    reached = (trial.returns[rung:][:1] for trial in session.scalars(query) if trial)
    return [value for values in reached for value in values if value is not None]
