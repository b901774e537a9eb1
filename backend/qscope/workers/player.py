"""The long-lived process that plays for viewers and answers questions, sharing one thread among them."""

import math
import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import psutil
import torch

from qscope.schema.commands import Advance, Ask, Cancel, EndPlay, Pace, Play, Reveal, Seek, Steer, Supply
from qscope.schema.events import (
    Answer,
    Declined,
    Failure,
    Frame,
    NeedBlobs,
    NeedWeights,
    PlayFailed,
    Refusal,
    Task,
)
from qscope.schema.inspection.parts import InapplicableError
from qscope.schema.problems import InputError
from qscope.workers.answers import answer
from qscope.workers.channel import Channel
from qscope.workers.games import discard
from qscope.workers.jobs import SLICE_SECONDS, Job
from qscope.workers.output import announce_task
from qscope.workers.playback import Playback
from qscope.workers.policies import PolicyCache, WeightsNeededError
from qscope.workers.user_code import summarize

_USER_ERRORS = (Exception, SystemExit)  # one environment may not end everyone's games
_NICENESS = 5  # trainers go first


def serve(channel: Channel, code_hash: str | None) -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    torch.set_num_threads(1)
    np.seterr(all="ignore")  # a diverging network still plays
    player = Player(channel)
    while True:
        player.tick()


class Player:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._policies = PolicyCache()
        self._sessions: dict[str, Playback] = {}
        self._jobs: dict[int, Job[Any]] = {}  # by ticket, in the order of their turns
        self._unsupplied: dict[int, Job[Any]] = {}
        self._run_of: dict[Task | None, int | None] = {}
        self._task: Task | None = None

    def tick(self) -> None:
        waits = (session.wait() for session in self._sessions.values())
        if timeout := 0 if self._jobs else min(waits, default=math.inf):
            self._turn_to(None)
        command = self._channel.receive(timeout)
        while command:
            self._obey(command)
            command = self._channel.receive(0)
        self._play_due_games()
        if self._jobs:
            ticket = next(iter(self._jobs))
            self._work(ticket, self._jobs.pop(ticket), SLICE_SECONDS)

    def _play_due_games(self) -> None:
        """The owner's first. The audience's then take turns, until one of the owner's is due again."""
        due = [name for name, session in self._sessions.items() if not session.wait()]
        for name in sorted(due, key=lambda name: not self._sessions[name].for_owner):
            session = self._sessions[name] = self._sessions.pop(name)  # to the back of the line
            self._attend(name, session.go_on)
            if not session.for_owner and any(
                other.for_owner and not other.wait() for other in self._sessions.values()
            ):
                return

    def _turn_to(self, task: Task | None) -> None:
        """Called before any code of an environment's runs."""
        self._channel.advanced = True
        if task != self._task:
            self._task = task
            announce_task(task, self._run_of.get(task))

    def _obey(self, command: Any) -> None:
        match command:
            case Ask(ticket, question, run_id):
                self._run_of[ticket] = run_id
                self._work(ticket, answer(question, self._policies), 0)
            case Supply(ticket, blobs) if job := self._unsupplied.pop(ticket, None):
                self._work(ticket, job, 0, blobs)
            case Cancel(ticket) if job := self._jobs.pop(ticket, None) or self._unsupplied.pop(ticket, None):
                self._turn_to(ticket)
                del self._run_of[ticket]
                with suppress(*_USER_ERRORS):
                    job.close()
            case Play():
                self._run_of[command.session] = command.run_id
                self._play(command)
            case EndPlay(name) if name in self._sessions:
                self._turn_to(name)
                del self._run_of[name]
                self._policies.games.put_back(self._sessions.pop(name).game)
            case Pace() | Advance() | Reveal() | Steer() | Seek() if command.session in self._sessions:
                self._attend(command.session, partial(self._sessions[command.session].obey, command))

    def _work(self, ticket: int, job: Job[Any], seconds: float, blobs: list[bytes] | None = None) -> None:
        self._turn_to(ticket)
        deadline = time.monotonic() + seconds
        reply: object
        try:
            digests = job.send(blobs)
            while digests is None and time.monotonic() < deadline:
                digests = next(job)
            if digests is None:
                self._jobs[ticket] = job
                return
            self._unsupplied[ticket], reply = job, NeedBlobs(ticket, digests)
        except StopIteration as finished:
            reply = Answer(ticket, finished.value)
        except WeightsNeededError:
            reply = NeedWeights(ticket)
        except InapplicableError as error:
            reply = Declined(ticket, str(error))
        except InputError as error:
            reply = Refusal(ticket, error.problems)
        except _USER_ERRORS as error:
            reply = Failure(ticket, summarize(error), traceback.format_exc())
        if ticket not in self._unsupplied:
            del self._run_of[ticket]
        self._channel.send(reply)

    def _play(self, command: Play) -> None:
        self._turn_to(command.session)
        try:
            if session := self._sessions.get(command.session):
                session.swap(command.policy)
                session.for_owner = command.for_owner
            else:
                self._sessions[command.session] = Playback(command, self._policies.games)
        except _USER_ERRORS as error:
            self._fail(command.session, error)

    def _attend(self, name: str, work: Callable[[], Frame | None]) -> None:
        self._turn_to(name)
        try:
            if frame := work():
                self._channel.send(frame)
        except _USER_ERRORS as error:
            self._fail(name, error)

    def _fail(self, name: str, error: BaseException) -> None:
        del self._run_of[name]
        if session := self._sessions.pop(name, None):
            discard(session.game)
        reason = str(error) if isinstance(error, InapplicableError) else summarize(error)
        self._channel.send(PlayFailed(name, reason))
