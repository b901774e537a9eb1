"""Works through the stored evaluations of one purpose. Purposes never wait for each other."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field

from qscope.errors import ConflictError, InputError, NotFoundError, UnavailableError
from qscope.protocol.rest.resources import Purpose
from qscope.protocol.workers.commands import Policy
from qscope.protocol.workers.requests import Evaluate
from qscope.service.background import BackgroundTask, Tasks, logger, retry_on_outage
from qscope.service.inference.client import InferenceClient, InferenceError, WorkerLostError
from qscope.service.runs import scoring
from qscope.store import evaluations
from qscope.store.engine.database import Database
from qscope.store.events import EvaluationsChanged, RunDeleted, StoreEvent
from qscope.store.models import EvaluationRow

MAX_CONCURRENT = 4  # each holds an environment and a network in the inference worker
_MIN_TURN_SECONDS = 5
# A checkpoint is kept until it is evaluated, so one endless episode would keep all of a run's later ones.
_MAX_PERIODIC_EPISODE_STEPS = 250_000


@dataclass(frozen=True)
class _Running:
    row_id: int
    task: asyncio.Task[None]
    began: float = field(default_factory=time.monotonic)


class Evaluator:
    """Several runs are evaluated at once, and the inference worker interleaves their steps."""

    def __init__(
        self, database: Database, inference: InferenceClient, tasks: Tasks, purpose: Purpose
    ) -> None:
        self._purpose = purpose
        self._database = database
        self._inference = inference
        self._tasks = tasks
        self._running: dict[int, _Running] = {}  # by run, in the order in which they began
        self._seconds_spent: dict[int, float] = defaultdict(float)
        self.task = BackgroundTask(self._schedule)
        database.listen(self._on_store_event)

    def _on_store_event(self, event: StoreEvent) -> None:
        if isinstance(event, EvaluationsChanged):
            self.task.request()
        elif isinstance(event, RunDeleted):
            self._seconds_spent.pop(event.run_id, None)

    async def _schedule(self) -> None:
        for run_id, running in list(self._running.items()):
            if running.task.done() or not await self._database.read(evaluations.is_due, running.row_id):
                self._end(run_id)
        while len(self._running) < MAX_CONCURRENT or await self._preempt():
            evaluation = await self._database.write(
                evaluations.take_next, self._purpose, self._seconds_spent, set(self._running)
            )
            if evaluation is None:
                return
            task = self._tasks.start(self._evaluate(evaluation))
            task.add_done_callback(lambda _: self.task.request())
            self._running[evaluation.run_id] = _Running(evaluation.id, task)
        self.task.request_in(_MIN_TURN_SECONDS)

    def _end(self, run_id: int) -> None:
        running = self._running.pop(run_id)
        running.task.cancel()
        self._seconds_spent[run_id] += time.monotonic() - running.began

    async def _preempt(self) -> bool:
        """Keep long evaluations from filling every slot: the newest yields to a run with half its total time.

        It starts over later. Each of its turns is twice as long as the last, so it does finish.
        """
        run_id, newest = next(reversed(self._running.items()))
        if (turn := time.monotonic() - newest.began) < _MIN_TURN_SECONDS:
            return False
        waiting = await self._database.read(
            evaluations.find_next, self._purpose, self._seconds_spent, set(self._running)
        )
        if waiting is None or 2 * self._seconds_spent[waiting.run_id] > self._seconds_spent[run_id] + turn:
            return False
        self._end(run_id)
        await self._database.write(evaluations.put_back, newest.row_id)
        return True

    @retry_on_outage
    async def _evaluate(self, row: EvaluationRow) -> None:
        def request(policy: Policy) -> Evaluate:
            settings = policy, row.episodes, row.seed, row.epsilon
            if row.purpose == "periodic":
                return Evaluate(*settings, measure_bias=True, most_steps=_MAX_PERIODIC_EPISODE_STEPS)
            return Evaluate(*settings)

        write = self._database.write
        try:
            result = await self._inference.ask_of_checkpoint(row.checkpoint_id or 0, request)
            await retry_on_outage(write)(scoring.complete, row.id, result)
        except UnavailableError:
            raise
        except InferenceError as error:
            await write(scoring.fail, row.id, str(error), error.traceback, isinstance(error, WorkerLostError))
        except (InputError, ConflictError, NotFoundError) as error:
            await write(scoring.fail, row.id, str(error))
        except Exception as error:
            logger.exception("Evaluation %d failed in the server", row.id)
            await write(scoring.fail, row.id, f"the server failed: {error!r}")
