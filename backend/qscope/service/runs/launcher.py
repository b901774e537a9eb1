"""From a request to queued runs: have an inference worker check it, see that it can fit, and store it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from async_lru import alru_cache

from qscope.config.experiments.request import ExperimentRequest, check_run_count, choose_seeds
from qscope.config.forking import replay_conflicts
from qscope.config.limits import MAX_NAME_LENGTH
from qscope.config.merging import merge
from qscope.config.paths import flatten
from qscope.config.reading.requests import read_request
from qscope.errors import ConflictError, InputError, Problem, refuse
from qscope.protocol.rest.lessons import Lesson
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.previews import ExperimentPreview, Preview
from qscope.protocol.rest.resources import Experiment
from qscope.protocol.workers.requests import CheckConfig, CheckFork
from qscope.service.inference.client import InferenceClient, InferenceError
from qscope.service.runs import controls, experiment_controls
from qscope.service.scheduling.queue import Capacity, Reservation, refuse_if_too_large, spread_over_gpus
from qscope.store import experiments, runs
from qscope.store.engine.database import Database
from qscope.store.saved import checkpoints

Request = dict[str, Any]


def name_with(name: str, suffix: str) -> str:
    return (name[: max(0, MAX_NAME_LENGTH - len(suffix))] + suffix)[-MAX_NAME_LENGTH:]


def _leaves_device_open(request: Request) -> bool:
    return bool(request.get("device", "auto") == "auto")


def _locate(problem: Problem, asked: ExperimentRequest, label: str) -> Problem:
    """Name the part of the experiment that gave the setting at fault."""

    def gives(paths: Iterable[str]) -> bool:
        field = f"{problem.field}."
        return any(field.startswith(f"{path}.") or path.startswith(field) for path in paths)

    variants = asked.variants or {}
    own = max((name for name in variants if f"{label} · ".startswith(f"{name} · ")), key=len, default=None)
    if gives(asked.grid):
        part = "grid"
    elif own is None or (gives(flatten(asked.base)) and not gives(flatten(variants[own]))):
        part = "base"
    else:
        part = f"variants.{own}"
    return Problem(f"{part}.{problem.field}", problem.cause)


@contextmanager
def _checking_variant(asked: ExperimentRequest, label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(*(_locate(problem, asked, label) for problem in error.problems)) from None


def _variant_requests(asked: ExperimentRequest) -> dict[str, Request]:
    requests = {}
    for label, changes in asked.expand().items():
        with _checking_variant(asked, label):
            if "seed" in changes:
                raise refuse("seed", "is set by the experiment's seeds, and cannot be a variant's change")
        requests[label] = merge(asked.base, changes)
    return requests


def _requests_for_more_seeds(experiment: Experiment) -> dict[str, Request]:
    """Further seeds copy a variant's resolved config, since a preset may have changed since its first."""
    requests = _variant_requests(experiment.comparison)
    for label, request in requests.items():
        if configs := [run.config for run in experiment.runs if run.variant == label]:
            original = min(configs, key=lambda config: config.total_steps)  # others may have been extended
            requests[label] = original.model_dump(mode="json") | {
                "name": request.get("name", ""),
                "device": request.get("device", "auto"),
            }
    return requests


class Launcher:
    def __init__(self, database: Database, inference: InferenceClient, capacity: Capacity) -> None:
        self._database = database
        self._inference = inference
        self._capacity = capacity

    def _if_it_fits(self, plan: Plan, already_on_disk: int = 0) -> Plan:
        free = self._database.room_for_runs()
        refuse_if_too_large(plan, self._capacity, None if free is None else free + already_on_disk)
        return plan

    async def _check(self, request: Request, cores: int) -> Plan:
        plan = await self._inference.ask(CheckConfig(request, cores))
        [placed] = spread_over_gpus([(plan, _leaves_device_open(request))], [], self._capacity)
        return self._if_it_fits(placed)

    async def _place(self, checked: Sequence[tuple[Request, Plan]]) -> list[Plan]:
        if len(self._capacity.gpus) < 2:
            return [plan for _, plan in checked]
        unfinished = await self._database.read(runs.in_queue_order, "queued", "running")
        plans = [(plan, _leaves_device_open(request)) for request, plan in checked]
        return spread_over_gpus(plans, [Reservation.of(*row) for row in unfinished], self._capacity)

    async def preview(self, request: Request) -> Preview:
        request = read_request(request)
        plan = await self._check(request, self._capacity.cores)
        bare: Request = {key: request[key] for key in ("env", "env_kwargs", "preset") if key in request}
        try:
            baseline = (await self._inference.ask(CheckConfig(bare, self._capacity.cores))).config
        except InputError:
            baseline = plan.config  # the preset fits this environment only with the user's changes
        return Preview(**dict(plan), baseline=baseline, request=request)

    async def create_run(self, request: Request) -> int:
        request = read_request(request)
        [plan] = await self._place([(request, await self._check(request, self._capacity.cores))])
        return await self._database.write(runs.create, plan)

    async def plan_on_one_core(self, request: Request) -> Plan:
        [plan] = await self._place([(request, await self._check(request, cores=1))])
        return plan

    async def plan_experiment(self, asked: ExperimentRequest) -> experiment_controls.Plans:
        return await self._plan_experiment(asked, _variant_requests(asked), asked.seed_list)

    async def preview_experiment(self, asked: ExperimentRequest) -> ExperimentPreview:
        plans = await self.plan_experiment(asked)
        return ExperimentPreview(
            variants=list(asked.expand()),
            runs=len(plans),
            steps=sum(plan.config.total_steps for _, plan in plans),
            disk_bytes=sum(plan.disk_bytes for _, plan in plans),
            request=asked.model_dump(mode="json", exclude_defaults=True),
        )

    async def create_experiment(self, asked: ExperimentRequest, lesson: str | None = None) -> int:
        plans = await self.plan_experiment(asked)
        return await self._database.write(experiment_controls.create, asked, lesson, plans)

    @alru_cache(maxsize=256, key=lambda self, lesson: (self, lesson.experiment.model_dump_json()))
    async def find_problem(self, lesson: Lesson) -> str | None:
        """Why its settings would be refused, if they would. The answer holds until its file is edited."""
        try:
            # The environment's failure may be temporary. If it is not, starting the lesson reports it.
            with suppress(InferenceError):
                for label, request in _variant_requests(lesson.experiment).items():
                    with _checking_variant(lesson.experiment, label):
                        await self._inference.ask(CheckConfig(request, cores=1))
        except InputError as error:
            return "; ".join(f"experiment.{problem}" for problem in error.problems)
        return None

    async def start_lesson(self, lesson: Lesson, asked: list[int] | int | None) -> int:
        own = lesson.experiment.seed_list
        used = await self._database.read(experiments.seeds_used_by, lesson.id)
        seeds = choose_seeds(asked or (len(own) if used else own), used)
        check_run_count(len(lesson.variants), len(seeds))
        return await self.create_experiment(lesson.experiment.model_copy(update={"seeds": seeds}), lesson.id)

    async def add_seeds(self, experiment_id: int, asked: list[int] | int) -> None:
        experiment = await self._database.read(experiments.get, experiment_id)
        if experiment.search and not experiment.search.winner:
            raise ConflictError("a search takes more seeds once it has a winner to run on them")
        seeds = choose_seeds(asked, experiment.seeds)
        if experiment.search and experiment.request.trial_seed in seeds:
            raise refuse("seeds", f"seed {experiment.request.trial_seed} is the trials', so it is not fresh")
        if repeated := set(seeds) & set(experiment.seeds):
            raise refuse("seeds", f"the experiment already has seed {min(repeated)}")
        check_run_count(len(experiment.variants), len(experiment.seeds) + len(seeds))
        plans = await self._plan_experiment(
            experiment.comparison, _requests_for_more_seeds(experiment), seeds
        )
        await self._database.write(experiment_controls.add_runs, experiment_id, experiment.seeds, plans)

    async def _plan_experiment(
        self, asked: ExperimentRequest, requests: Mapping[str, Request], seeds: list[int]
    ) -> experiment_controls.Plans:
        """Seed by seed, so that a first comparison appears early."""
        variants = {}
        for label, request in requests.items():
            with _checking_variant(asked, label):
                variants[label] = request, await self._check(request, cores=1)
        labels, checked = [], []
        for seed in seeds:
            for label, (request, plan) in variants.items():
                name = name_with(request.get("name") or asked.name, f" · {label} · seed {seed}")
                config = plan.config.model_copy(update={"seed": seed, "name": name})
                labels.append(label)
                checked.append((request, plan.model_copy(update={"config": config})))
        return list(zip(labels, await self._place(checked), strict=True))

    async def fork(self, checkpoint_id: int, changes: Request, replay: bool | None) -> int:
        """With `replay` unset, the replay comes along when it is kept and still applies."""
        changes = read_request(changes)
        checkpoint = await self._database.read(checkpoints.get, checkpoint_id)
        parent = await self._database.read(runs.get, checkpoint.run_id)
        changes = {"name": name_with(parent.name, f" · fork at {checkpoint.step:,}"), **changes}
        request = CheckFork(parent.config, checkpoint.step, changes, self._capacity.cores)
        plan = self._if_it_fits(await self._inference.ask(request))
        obstacles = replay_conflicts(parent.config, plan.config)
        if not checkpoint.full:
            obstacles = [Problem("replay", "this checkpoint holds only weights; fork without the replay")]
        if replay and obstacles:
            raise InputError(*obstacles)
        return await self._database.write(
            controls.fork, checkpoint_id, plan, replay is not False and not obstacles
        )

    async def extend(self, run_id: int, total_steps: int) -> None:
        await self._database.read(controls.fetch_own, run_id)
        run = await self._database.read(runs.get, run_id)
        if total_steps <= run.config.total_steps:
            raise refuse("total_steps", f"must be more than the run's present {run.config.total_steps:,}")
        request = CheckFork(run.config, run.step, {"total_steps": total_steps}, self._capacity.cores)
        plan = self._if_it_fits(await self._inference.ask(request), run.size_bytes)
        await self._database.write(controls.extend, run_id, plan)
