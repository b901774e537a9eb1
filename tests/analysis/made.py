"""Runs and experiments made by hand."""

from itertools import count

from gymnasium.envs.registration import EnvSpec

from qscope.config.experiments.request import ExperimentRequest
from qscope.config.merging import merge
from qscope.config.run import RunConfig
from qscope.envs.reference_scores import reference_scores
from qscope.protocol.rest.plan import Environment
from qscope.protocol.rest.resources import Experiment, Run, Series

_ids = count(1)


def make_run(score=None, status="completed", *, step=100, diverged=False, variant=None, **config) -> Run:
    settings = RunConfig(**merge(RunConfig(env="CartPole-v1", total_steps=100).model_dump(), config))
    title = settings.env.removeprefix("ALE/").partition("-")[0].removesuffix("NoFrameskip")
    reference = reference_scores(EnvSpec(settings.env, kwargs={"game": title.lower()}), settings)
    return Run.model_construct(
        id=next(_ids),
        name=settings.name or f"{settings.env} · seed {settings.seed}",
        status=status,
        step=step,
        config=settings,
        diverged=diverged,
        environment=Environment(id=settings.env, title=title, family="custom", reference=reference),
        train_seconds=step / 10,
        final_score=score,
        parent=None,
        variant=variant,
    )


def make_experiment(scores: list[list[float]], **asked) -> Experiment:
    """`scores` has a list for each variant, in order."""
    request = ExperimentRequest(name="made", seeds=max(map(len, scores)), **asked)
    runs = [
        make_run(score, variant=label, seed=seed, **merge(request.base, changes))
        for (label, changes), own in zip(request.expand().items(), scores, strict=True)
        for seed, score in enumerate(own)
    ]
    return Experiment.model_construct(request=request, runs=runs, seeds=request.seed_list)


def make_series(points: dict[int, float | None]) -> Series:
    values = list(points.values())
    return Series(step=list(points), mean=values, min=values, max=values)


def extend(experiment: Experiment, *indices: int) -> Experiment:
    """With some of its runs twice as long."""
    for index in indices:
        run = experiment.runs[index]
        config = run.config.model_copy(update={"total_steps": 200})
        experiment.runs[index] = run.model_copy(update={"config": config, "step": 200})
    return experiment
