"""From a run to a search of its settings, and from a search to a run with the best ones."""

from sqlalchemy.orm import Session

from qscope.analysis.search.ranking import winner_among
from qscope.analysis.seeds import ENOUGH_SEEDS
from qscope.config.experiments.request import ExperimentRequest
from qscope.config.experiments.search import Search
from qscope.config.experiments.tuning import space_around
from qscope.config.limits import MAX_SEED
from qscope.config.merging import merge
from qscope.errors import ConflictError
from qscope.service.runs.diagnosing import from_step_0
from qscope.service.runs.launcher import Request, name_with
from qscope.store import experiments, runs


def propose_search(session: Session, run_id: int) -> ExperimentRequest:
    run = runs.get(session, run_id)
    if run.watched:
        raise ConflictError("a watched loop is trained by its own script, so the server cannot tune it")
    config = run.config.model_dump(mode="json", exclude={"name", "seed", "threads", "env_processes"})
    config["device"] = "auto" if run.config.device.startswith("cuda") else run.config.device
    # Not the run's own seed, whose bad luck may be why it is being tuned.
    seeds = [(run.config.seed + step) % MAX_SEED for step in range(1, ENOUGH_SEEDS + 1)]
    return ExperimentRequest(
        name=name_with(run.name.replace(f" · seed {run.config.seed}", ""), " · tuning"),
        base=merge(config, from_step_0(run)),
        search=Search(space=space_around(run.config)),
        seeds=seeds,
    )


def best_config(session: Session, experiment_id: int) -> Request:
    """On a new seed, since on any of the experiment's it would only repeat a run."""
    experiment = experiments.get(session, experiment_id)
    if not experiment.search:
        raise ConflictError("this experiment is not a search")
    if not (winner := experiment.search.winner or winner_among(experiment.runs)):
        raise ConflictError("no trial has reached a score")
    name = name_with(experiment.name, f" · as trial {winner.number}")
    return experiment.request.config_with(winner.changes, name, (max(experiment.seeds) + 1) % MAX_SEED)
