"""Keeps every search supplied with trials, and has its winner run on fresh seeds."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from qscope.analysis.search.ranking import trials_among, winner_among
from qscope.config.experiments.request import ExperimentRequest
from qscope.config.experiments.search import Changes
from qscope.errors import InputError, NotFoundError, refuse, within
from qscope.protocol.rest.plan import Plan
from qscope.protocol.rest.previews import ExperimentPreview
from qscope.protocol.rest.resources import Experiment, Run, SearchState, Trial
from qscope.service.background import BackgroundTask
from qscope.service.inference.client import InferenceError
from qscope.service.runs.experiment_controls import Plans
from qscope.service.runs.launcher import Launcher, name_with
from qscope.service.scheduling.queue import Capacity
from qscope.service.search import records
from qscope.service.search.checking import check_space
from qscope.store import experiments
from qscope.store.engine.database import Database
from qscope.store.events import RunChanged, RunDeleted, SearchResumed, StoreEvent

_TICK_SECONDS = 5  # to count the minutes, and to notice that a cluster has grown
_MOST_REFUSALS = 50
_FEWEST_AT_ONCE = 2  # an experiment goes with its last run, so deleting one trial must leave another


def _suggest(asked: ExperimentRequest, runs: Sequence[Run], number: int) -> Iterator[Changes]:
    from qscope.analysis.search.study import suggest

    assert asked.search
    seed = hash((number, *asked.seed_list)) % 2**32
    yield from suggest(asked.search.space, runs, asked.search.most_trials, seed)


class Searcher:
    def __init__(self, database: Database, launcher: Launcher, capacity: Capacity) -> None:
        self._database = database
        self._launcher = launcher
        self._capacity = capacity
        self._training_since: dict[int, float] = {}  # by experiment: when its minutes were last counted
        self.task = BackgroundTask(self._advance_all)
        database.listen(self._on_store_event)

    def _on_store_event(self, event: StoreEvent) -> None:
        if isinstance(event, RunChanged | RunDeleted | SearchResumed):
            self.task.request()

    async def create(self, asked: ExperimentRequest) -> int:
        return await self._database.write(records.create, *await self._check(asked))

    async def preview(self, asked: ExperimentRequest) -> ExperimentPreview:
        """At its most costly: as if no trial were pruned."""
        asked, _, plan = await self._check(asked)
        assert asked.search
        runs = asked.search.most_trials + 2 * len(asked.seed_list)
        return ExperimentPreview(
            variants=[],
            runs=runs,
            steps=runs * plan.config.total_steps,
            disk_bytes=runs * plan.disk_bytes,
            request=asked.model_dump(mode="json", exclude_defaults=True),
        )

    async def _check(self, asked: ExperimentRequest) -> tuple[ExperimentRequest, Changes, Plan]:
        """The request as it is to be stored, and its first trial."""
        assert asked.search
        with within("base"):
            await self._launcher.plan_on_one_core(asked.base)
        space = await check_space(asked.search.space, partial(self._plan, asked, 1))
        asked = asked.model_copy(update={"search": asked.search.model_copy(update={"space": space})})
        first = await self._draw(asked, [], 1)
        if isinstance(first, str):
            raise refuse("search.space", f"nearly every combination is refused, as in {first}")
        return asked, *first

    async def _plan(self, asked: ExperimentRequest, number: int, changes: Changes) -> Plan:
        name = name_with(asked.base.get("name") or asked.name, f" · trial {number}")
        return await self._launcher.plan_on_one_core(asked.config_with(changes, name, asked.trial_seed))

    async def _draw(
        self, asked: ExperimentRequest, runs: Sequence[Run], number: int
    ) -> tuple[Changes, Plan] | str:
        """The next trial, passing over refused combinations. Failing that, the last refusal, if any."""
        suggestions, refusal = _suggest(asked, runs, number), ""
        for _ in range(_MOST_REFUSALS):
            if (changes := await asyncio.to_thread(next, suggestions, None)) is None:
                break
            try:
                return changes, await self._plan(asked, number, changes)
            except (InputError, InferenceError) as error:
                refusal = str(error)
        return refusal

    async def _advance_all(self) -> None:
        searching = await self._database.read(records.list_searching)
        for experiment_id in self._training_since.keys() - searching:
            del self._training_since[experiment_id]
        for experiment_id, state in searching.items():
            with suppress(NotFoundError):
                await self._advance(await self._database.read(experiments.get, experiment_id), state)
        if searching:
            self.task.request_in(_TICK_SECONDS)

    async def _advance(self, experiment: Experiment, state: SearchState) -> None:
        """One step. A new trial is an event, which brings the next step."""
        trials = [run for _, run in trials_among(experiment.runs)]
        has_time = await self._count_time(experiment, state)
        if state.started < state.trials and has_time:
            # Drawn no sooner than a core could take it, so that it gains from as many results as possible.
            busy = sum(run.status in ("queued", "running") and run.activity != "scoring" for run in trials)
            if busy < max(_FEWEST_AT_ONCE, self._capacity.cores):
                await self._add_trial(experiment, state.started + 1)
        elif not any(run.status in ("queued", "running", "paused") for run in trials):
            await self._finish(experiment)

    async def _count_time(self, experiment: Experiment, state: SearchState) -> bool:
        """Whether it has time left. Time in the queue, paused or with the server down is not counted."""
        if not state.minutes:
            return True
        now = time.monotonic()
        seconds = state.seconds + now - self._training_since.pop(experiment.id, now)
        if any(run.status == "running" for run in experiment.runs):
            self._training_since[experiment.id] = now
        await self._database.write(records.update, experiment.id, seconds=seconds)
        return seconds < 60 * state.minutes

    async def _add_trial(self, experiment: Experiment, number: int) -> None:
        drawn = await self._draw(experiment.request, experiment.runs, number)
        if isinstance(drawn, str):
            error = f"The combinations that were left are refused, as in {drawn}" if drawn else None
            await self._database.write(records.update, experiment.id, trials=number - 1, error=error)
            self.task.request()
        else:
            changes, plan = drawn
            trial = Trial(number=number, changes=changes)
            await self._database.write(records.add_trial, experiment.id, trial, plan)

    async def _finish(self, experiment: Experiment) -> None:
        plans: Plans = []
        try:
            if winner := winner_among(experiment.runs):
                plans = await self._launcher.plan_experiment(experiment.request.against(winner.changes))
        except (InputError, InferenceError) as refusal:
            error = f"The runs on fresh seeds could not be made: {refusal}"
            await self._database.write(records.update, experiment.id, status="stopped", error=error)
        else:
            await self._database.write(records.finish, experiment.id, winner, plans)
