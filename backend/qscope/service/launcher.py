"""From a request to queued runs: have a player check it, see that it can fit, and store it."""

from collections.abc import Iterable, Sequence
from typing import Any

from qscope.schema.commands import CheckConfig, CheckFork
from qscope.schema.experiments import ExperimentRequest, check_run_count, choose_seeds
from qscope.schema.forking import replay_conflicts
from qscope.schema.lessons import Lesson
from qscope.schema.limits import MAX_NAME_LENGTH
from qscope.schema.merging import merge
from qscope.schema.paths import flatten
from qscope.schema.plan import Plan
from qscope.schema.problems import InputError, Problem, refuse
from qscope.schema.resolving import check_plain_data
from qscope.schema.resources import ExperimentPreview, Preview
from qscope.service.player import Player
from qscope.service.queue import Capacity, Claim, refuse_if_too_large, spread_over_gpus
from qscope.store import checkpoints, controls, experiments, runs
from qscope.store.database import Database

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


class Launcher:
    def __init__(self, database: Database, player: Player, capacity: Capacity) -> None:
        self._database = database
        self._player = player
        self._capacity = capacity

    def _if_it_fits(self, plan: Plan, already_on_disk: int = 0) -> Plan:
        free = self._database.room_for_runs()
        refuse_if_too_large(plan, self._capacity, None if free is None else free + already_on_disk)
        return plan

    async def _check(self, request: Request, cores: int) -> Plan:
        check_plain_data(request)
        plan = await self._player.ask(CheckConfig(request, cores))
        [on_a_card_that_fits] = spread_over_gpus([(plan, _leaves_device_open(request))], [], self._capacity)
        return self._if_it_fits(on_a_card_that_fits)

    async def _place(self, checked: Sequence[tuple[Request, Plan]]) -> list[Plan]:
        plans = [plan for _, plan in checked]
        if len(self._capacity.gpus) < 2:
            return plans
        unfinished = await self._database.read(runs.in_queue_order, "queued", "running")
        movable = [_leaves_device_open(request) for request, _ in checked]
        return spread_over_gpus(zip(plans, movable, strict=True), map(Claim.of, unfinished), self._capacity)

    async def preview(self, request: Request) -> Preview:
        plan = await self._check(request, self._capacity.cores)
        bare: Request = {key: request[key] for key in ("env", "env_kwargs", "preset") if key in request}
        try:
            baseline = (await self._player.ask(CheckConfig(bare, self._capacity.cores))).config
        except InputError:
            baseline = plan.config  # the preset fits this environment only with the user's changes
        return Preview(**dict(plan), baseline=baseline)

    async def create_run(self, request: Request) -> int:
        [plan] = await self._place([(request, await self._check(request, self._capacity.cores))])
        return await self._database.write(runs.create, plan)

    async def preview_experiment(self, asked: ExperimentRequest) -> ExperimentPreview:
        plans = await self._plan_experiment(asked, asked.seed_list)
        return ExperimentPreview(
            variants=list(asked.expand()),
            runs=len(plans),
            steps=sum(plan.config.total_steps for _, plan in plans),
            disk_bytes=sum(plan.disk_bytes for _, plan in plans),
        )

    async def create_experiment(self, asked: ExperimentRequest, lesson: str | None = None) -> int:
        plans = await self._plan_experiment(asked, asked.seed_list)
        return await self._database.write(experiments.create, asked, lesson, plans)

    async def start_lesson(self, lesson: Lesson, asked: list[int] | int | None) -> int:
        own = lesson.experiment.seed_list
        used = await self._database.read(experiments.seeds_used_by, lesson.id)
        seeds = choose_seeds(asked or (len(own) if used else own), used)
        check_run_count(len(lesson.variants), len(seeds))
        return await self.create_experiment(lesson.experiment.model_copy(update={"seeds": seeds}), lesson.id)

    async def add_seeds(self, experiment_id: int, asked: list[int] | int) -> None:
        experiment = await self._database.read(experiments.get, experiment_id)
        seeds = choose_seeds(asked, experiment.seeds)
        if repeated := set(seeds) & set(experiment.seeds):
            raise refuse("seeds", f"the experiment already has seed {min(repeated)}")
        check_run_count(len(experiment.variants), len(experiment.seeds) + len(seeds))
        plans = await self._plan_experiment(experiment.request, seeds)
        await self._database.write(experiments.add_runs, experiment_id, experiment.seeds, plans)

    async def _plan_experiment(self, asked: ExperimentRequest, seeds: list[int]) -> experiments.Plans:
        """Seed by seed, so that a first comparison appears early."""
        variants = {
            label: await self._check_variant(asked, label, changes)
            for label, changes in asked.expand().items()
        }
        labels, checked = [], []
        for seed in seeds:
            for label, (request, plan) in variants.items():
                name = name_with(asked.name, f" · {label} · seed {seed}")
                config = plan.config.model_copy(update={"seed": seed, "name": name})
                labels.append(label)
                checked.append((request, plan.model_copy(update={"config": config})))
        return list(zip(labels, await self._place(checked), strict=True))

    async def _check_variant(
        self, asked: ExperimentRequest, label: str, changes: Request
    ) -> tuple[Request, Plan]:
        request = merge(asked.base, changes)
        try:
            if "seed" in changes:
                raise refuse("seed", "is set by the experiment's seeds, and cannot be a variant's change")
            return request, await self._check(request, cores=1)
        except InputError as error:
            raise InputError(*(_locate(problem, asked, label) for problem in error.problems)) from None

    async def fork(self, checkpoint_id: int, changes: Request, replay: bool | None) -> int:
        """With `replay` unset, the replay comes along when it is kept and still applies."""
        check_plain_data(changes)
        checkpoint = await self._database.read(checkpoints.get, checkpoint_id)
        parent = await self._database.read(runs.get, checkpoint.run_id)
        changes = {"name": name_with(parent.name, f" · fork at {checkpoint.step:,}"), **changes}
        question = CheckFork(parent.config, checkpoint.step, changes, self._capacity.cores)
        plan = self._if_it_fits(await self._player.ask(question))
        obstacles = replay_conflicts(parent.config, plan.config)
        if not checkpoint.full:
            obstacles = [Problem("replay", "this checkpoint holds only weights; fork without the replay")]
        if replay and obstacles:
            raise InputError(*obstacles)
        return await self._database.write(
            controls.fork, checkpoint_id, plan, replay is not False and not obstacles
        )

    async def extend(self, run_id: int, total_steps: int) -> None:
        run = await self._database.read(runs.get, run_id)
        if total_steps <= run.config.total_steps:
            raise refuse("total_steps", f"must be more than the run's present {run.config.total_steps:,}")
        question = CheckFork(run.config, run.step, {"total_steps": total_steps}, self._capacity.cores)
        plan = self._if_it_fits(await self._player.ask(question), run.size_bytes)
        await self._database.write(controls.extend, run_id, plan)
