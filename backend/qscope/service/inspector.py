"""Fills the views: it finds the weights or the specimen that one is about, and has a player examine them."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Hashable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

from qscope.schema.commands import Policy, Question
from qscope.schema.config import RunConfig
from qscope.schema.events import Episode, LiveWeights
from qscope.schema.inspection import questions
from qscope.schema.inspection.games import GameRequest, Moment, Trace
from qscope.schema.inspection.network import Network
from qscope.schema.inspection.parts import Source
from qscope.schema.inspection.replay import Replay
from qscope.schema.inspection.specimens import Specimen, UpdateSpecimen
from qscope.schema.inspection.update import Backprop, Update
from qscope.schema.inspection.value_map import MOST_VISITS, Plane, ValueMap
from qscope.service.hub import Hub
from qscope.service.player import Player
from qscope.service.recent import Recent
from qscope.store import checkpoints, episodes, manifests, runs
from qscope.store.database import Database
from qscope.store.errors import ConflictError, NotFoundError

Result = TypeVar("Result")

_ANSWERS_KEPT = 32
_SPECIMEN_BYTES_KEPT = 64 * 2**20
_LEAST_BYTES = 2**19  # that one counts for, so that small ones do not pile up by the thousand
_AUDIENCE_SECONDS_A_LOOK = 3


@dataclass(frozen=True)
class Subject:
    """A run as it is now, or at a checkpoint."""

    run_id: int
    checkpoint_id: int | None
    is_owner: bool


@dataclass(frozen=True)
class _Taken:
    """A copy of something in a learner. No two copies have the same label."""

    source: Source
    value: Any
    label: str

    @property
    def size(self) -> int:
        return self.value.size if isinstance(self.value, Specimen) else len(self.value.weights)


class Inspector:
    """However large the audience, it asks a trainer only every few seconds, and one question at a time."""

    def __init__(self, database: Database, player: Player, hub: Hub) -> None:
        self._database, self._player, self._hub = database, player, hub
        self._answers = Recent(_ANSWERS_KEPT)
        self._taken = Recent(_SPECIMEN_BYTES_KEPT, lambda taken: _LEAST_BYTES + (taken.size if taken else 0))
        self._audience_turn = asyncio.Lock()
        self._numbers = itertools.count()

    async def network(self, subject: Subject) -> Network:
        return await self._of_policy(
            subject, "network", questions.DescribeNetwork, await self._weights(subject)
        )

    async def value_map(self, subject: Subject, plane: Plane) -> ValueMap:
        weights = await self._weights(subject)
        played = await self._database.read(
            episodes.last_before, subject.run_id, weights.source.step, MOST_VISITS
        )
        question = partial(questions.MapValues, plane=plane, episodes=played)
        return await self._of_policy(subject, plane, question, weights)

    async def trace_episode(self, subject: Subject, index: int) -> Trace:
        """By the live player, where playing it through also makes seeking in it quick."""
        episode = await self._database.read(episodes.get, subject.run_id, index)
        question, weights = partial(questions.TraceGame, game=episode), await self._weights(subject, episode)
        return await self._of_policy(subject, episode, question, weights, self._hub.playback.player)

    async def play(self, subject: Subject, game: GameRequest) -> Trace:
        question = partial(questions.TraceGame, game=game)
        return await self._of_policy(subject, game.model_dump_json(), question, await self._weights(subject))

    async def moment(self, subject: Subject, index: int | None, seed: int, move: int) -> Moment:
        episode = None if index is None else await self._database.read(episodes.get, subject.run_id, index)
        question = partial(questions.ShowMoment, game=episode or seed, move=move)
        return await self._of_policy(
            subject, (episode, seed, move), question, await self._weights(subject, episode)
        )

    async def replay(self, subject: Subject) -> Replay:
        config = await self._config(subject)
        taken = await self._look(subject, "replay") or await self._collect(
            subject, config, questions.CollectReplay
        )
        return await self._of_specimen(
            subject, taken, questions.ExamineReplay(config, taken.source, taken.value)
        )

    async def update(self, subject: Subject, number: int | None, offset: int, limit: int) -> Update:
        config = await self._config(subject)
        taken = await self._update(subject, config, number)
        question = questions.OpenUpdate(config, taken.source, taken.value, offset, limit)
        return await self._of_specimen(subject, taken, question, offset, limit)

    async def next_update(self, subject: Subject, limit: int) -> Update:
        await self._config(subject)
        if not (taken := await self._take(subject.run_id, "update", hurry=True)):
            raise ConflictError("This run is not training, so it has no next update.")
        return await self.update(subject, taken.value.number, 0, limit)

    async def backprop(self, subject: Subject, number: int | None, sample: int) -> Backprop:
        config = await self._config(subject)
        if sample >= config.batch_size:
            raise NotFoundError(f"a batch has {config.batch_size} samples, so there is no sample {sample}")
        taken = await self._update(subject, config, number)
        question = questions.Backpropagate(config, taken.source, taken.value, sample)
        return await self._of_specimen(subject, taken, question, sample)

    async def _config(self, subject: Subject) -> RunConfig:
        return (await self._database.read(runs.get, subject.run_id)).config

    async def _take(
        self, run_id: int, at: Literal["weights", "update", "replay"], hurry: bool = False
    ) -> _Taken | None:
        value: LiveWeights | Specimen | None = await self._hub.look(run_id, at, hurry)
        if value is None:
            return None
        taken = _Taken(Source(step=value.step, checkpoint_id=None), value, f"taken:{next(self._numbers)}")
        if isinstance(value, UpdateSpecimen):  # kept, to be asked about by its number
            self._taken.put((run_id, value.number), taken)
        return taken

    async def _look(self, subject: Subject, at: Literal["weights", "update", "replay"]) -> _Taken | None:
        """None when the subject is a checkpoint, or the run has no trainer."""
        if subject.checkpoint_id is not None:
            return None
        take = partial(self._take, subject.run_id, at)
        if subject.is_owner:
            return await take()
        return await self._taken.get((subject.run_id, at), take, _AUDIENCE_SECONDS_A_LOOK)

    async def _weights(self, subject: Subject, episode: Episode | None = None) -> _Taken:
        """A stored checkpoint is only named here, since the player may have its weights already."""
        if episode is None and (taken := await self._look(subject, "weights")):
            return taken
        near = episode.step if episode else None
        source = await self._database.read(checkpoints.choose, subject.run_id, subject.checkpoint_id, near)
        return _Taken(source, None, f"{subject.run_id}:{source.checkpoint_id}")

    async def _collect(
        self, subject: Subject, config: RunConfig, question: type[questions.OfFullState[Any]]
    ) -> _Taken:
        source = await self._database.read(checkpoints.choose_full, subject.run_id, subject.checkpoint_id)
        label = f"{question.__name__}:{source.checkpoint_id}"

        async def collect() -> _Taken:
            assert source.checkpoint_id
            manifest = await self._database.read(manifests.read, source.checkpoint_id)
            return _Taken(source, await self._player.ask(question(config, manifest), subject.run_id), label)

        return await self._taken.get(label, collect)

    async def _update(self, subject: Subject, config: RunConfig, number: int | None) -> _Taken:
        stored = partial(self._collect, subject, config, questions.CollectUpdate)
        if number is None:
            return await self._look(subject, "update") or await stored()
        taken: _Taken | None = self._taken.find((subject.run_id, number))
        if subject.checkpoint_id is not None or not (taken or self._hub.is_training(subject.run_id)):
            taken = await stored()
        if taken is None or taken.value.number != number:
            raise ConflictError(f"Update {number:,} is not kept. Open a newer one.")
        return taken

    async def _of_policy(
        self,
        subject: Subject,
        key: Hashable,
        question: Callable[[Policy, Source], Question[Result]],
        weights: _Taken,
        player: Player | None = None,
    ) -> Result:
        source, asked = weights.source, player or self._player

        async def ask() -> Result:
            if source.checkpoint_id is not None:
                return await asked.ask_of_checkpoint(
                    self._database, source.checkpoint_id, lambda policy: question(policy, source)
                )
            live = weights.value.weights if weights.value else None
            return await asked.ask(
                question(Policy(await self._config(subject), source.step, None, live), source), subject.run_id
            )

        return await self._answer(subject, (weights.label, key), ask)

    async def _of_specimen(
        self, subject: Subject, taken: _Taken, question: Question[Result], *key: int
    ) -> Result:
        return await self._answer(
            subject,
            (taken.label, type(question).__name__, key),
            partial(self._player.ask, question, subject.run_id),
        )

    async def _answer(self, subject: Subject, key: Hashable, ask: Callable[[], Awaitable[Result]]) -> Result:
        turn: AbstractAsyncContextManager[None] = nullcontext() if subject.is_owner else self._audience_turn

        async def ask_in_turn() -> Result:
            async with turn:
                return await ask()

        # Apart, or the owner could find themself waiting in the audience's queue.
        return await self._answers.get((subject.is_owner, key), ask_in_turn)
