"""Optuna's sampler, pruner and importances, each on a study that is rebuilt in memory from the trials.

Optuna is slow to import, so this module is imported only when there is a search, and off the event loop.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from qscope.analysis.search.ranking import standing, trials_among
from qscope.config.experiments.search import Changes, Range, Space
from qscope.protocol.rest.resources import Run

_TRIALS_FOR_IMPORTANCE = 10
_GUIDED_DRAWS = 5

optuna.logging.set_verbosity(optuna.logging.WARNING)


def _distributions(space: Space) -> dict[str, BaseDistribution]:
    """Optuna's choices must be scalars, so it chooses a place in the list."""

    def distribution(each: Range | list[Any]) -> BaseDistribution:
        if isinstance(each, list):
            return CategoricalDistribution(range(len(each)))
        if each.is_whole:
            return IntDistribution(int(each.low), int(each.high), each.log)
        return FloatDistribution(each.low, each.high, each.log)

    return {path: distribution(each) for path, each in space.items()}


def _value(dimension: Range | list[Any], drawn: Any) -> Any:
    """Rounded to what a person would type: three digits, or more in a narrow range."""
    if isinstance(dimension, list):
        return dimension[drawn]
    if dimension.is_whole:
        return drawn
    low, high = dimension.low, dimension.high
    digits = 3 + max(0, math.floor(math.log10(max(abs(low), abs(high)) / (high - low))))
    return float(min(max(float(f"{drawn:.{digits}g}"), low), high))


def _study(space: Space, runs: Sequence[Run], sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    """A trial's value is its rank, which is all that TPE and PED-ANOVA go by."""
    study, distributions = optuna.create_study(direction="maximize", sampler=sampler), _distributions(space)
    trials = [(trial, run, standing(trial, run)) for trial, run in trials_among(runs)]
    ranks = {each: rank for rank, each in enumerate(sorted({each for _, _, each in trials if each}))}
    for trial, run, stands in trials:
        params = {
            path: each.index(trial.changes[path]) if isinstance(each, list) else trial.changes[path]
            for path, each in space.items()
        }
        if stands:
            study.add_trial(create_trial(params=params, distributions=distributions, value=ranks[stands]))
        elif run.status != "stopped":  # so that trials which run at once are kept apart
            study.add_trial(
                create_trial(params=params, distributions=distributions, state=TrialState.RUNNING)
            )
    return study


def suggest(space: Space, runs: Sequence[Run], budget: int, seed: int) -> Iterator[Changes]:
    """Points that no trial has had, the most promising first. It ends when it can find no more."""
    at_random = min(10, max(4, budget // 3))
    study = _study(space, runs, optuna.samplers.TPESampler(n_startup_trials=at_random, seed=seed))
    seen, distributions = [trial.changes for trial, _ in trials_among(runs)], _distributions(space)
    for draw in count():
        if draw == _GUIDED_DRAWS:  # TPE would go on suggesting its favourites
            study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        if draw > 20 * (len(seen) + 1):
            return
        drawn = study.ask(distributions).params
        if (changes := {path: _value(each, drawn[path]) for path, each in space.items()}) not in seen:
            seen.append(changes)
            yield changes


def should_prune(value: float, others: Sequence[float], keep: float) -> bool:
    """Whether a value falls outside the best share of what other trials had at the same rung."""
    pruner = optuna.pruners.PercentilePruner(100 * keep, n_startup_trials=1)
    study = optuna.create_study(direction="maximize", pruner=pruner, sampler=optuna.samplers.RandomSampler())
    study.add_trials(create_trial(value=other, intermediate_values={0: other}) for other in others)
    trial = study.ask()
    trial.report(value, step=0)
    return trial.should_prune()


def importances(space: Space, runs: Sequence[Run]) -> dict[str, float]:
    """Each setting's share in what sets the best quarter of the trials apart, by PED-ANOVA."""
    study = _study(space, runs, optuna.samplers.RandomSampler())
    ranks = [trial.value for trial in study.get_trials(deepcopy=False, states=[TrialState.COMPLETE])]
    best = min(math.ceil(len(ranks) / 4), sum(map(bool, ranks)))  # never those that share the last place
    if len(ranks) < _TRIALS_FOR_IMPORTANCE or best < 2:
        return {}
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=(best - 0.5) / len(ranks))
    return optuna.importance.get_param_importances(study, evaluator=evaluator)
