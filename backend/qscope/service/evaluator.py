"""Works through the stored evaluations of one purpose. Purposes never wait for each other."""

import asyncio
import time
from collections import defaultdict

from qscope.schema.commands import Evaluate, Policy
from qscope.schema.problems import InputError
from qscope.schema.resources import Purpose
from qscope.service.player import Player, PlayerError
from qscope.service.tasks import Chore, patiently
from qscope.store import evaluations
from qscope.store.database import Database
from qscope.store.errors import DamagedError, NotFoundError
from qscope.store.models import EvaluationRow
from qscope.store.news import EvaluationsChanged, News, RunDeleted


class Evaluator:
    def __init__(self, database: Database, player: Player, purpose: Purpose) -> None:
        self._purpose = purpose
        self._database = database
        self._player = player
        self._current: tuple[int, asyncio.Task[None]] | None = None
        self._seconds_spent: dict[int, float] = defaultdict(float)
        self.work = Chore(self._work_through_queue)
        self.drop_unwanted = Chore(self._drop_if_unwanted)
        database.listen(self._hear)

    def _hear(self, news: News) -> None:
        if isinstance(news, EvaluationsChanged):
            self.work.request()
            self.drop_unwanted.request()
        elif isinstance(news, RunDeleted):
            self._seconds_spent.pop(news.run_id, None)

    async def _drop_if_unwanted(self) -> None:
        """Its run may have been deleted, rewound or resumed."""
        if current := self._current:
            evaluation_id, task = current
            if not await self._database.read(evaluations.is_pending, evaluation_id):
                task.cancel()

    async def _work_through_queue(self) -> None:
        while evaluation := await self._database.write(
            evaluations.take_next, self._purpose, self._seconds_spent
        ):
            task = asyncio.create_task(self._evaluate(evaluation))
            self._current, began = (evaluation.id, task), time.monotonic()
            try:
                await asyncio.wait([task])
            finally:
                self._current = None
                self._seconds_spent[evaluation.run_id] += time.monotonic() - began
                task.cancel()
            if not task.cancelled():
                task.result()

    async def _evaluate(self, evaluation: EvaluationRow) -> None:
        def question(policy: Policy) -> Evaluate:
            measure_bias = evaluation.purpose == "periodic"
            return Evaluate(policy, evaluation.episodes, evaluation.seed, evaluation.epsilon, measure_bias)

        try:
            result = await self._player.ask_of_checkpoint(
                self._database, evaluation.checkpoint_id or 0, question
            )
        except (PlayerError, InputError, DamagedError, NotFoundError) as error:
            traceback = error.traceback if isinstance(error, PlayerError) else ""
            await self._database.write(evaluations.fail, evaluation.id, str(error), traceback)
        else:
            await patiently(lambda: self._database.write(evaluations.complete, evaluation.id, result))
