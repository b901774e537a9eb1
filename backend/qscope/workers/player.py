"""The long-lived process that plays for viewers and answers questions, sharing one thread among them."""

import math
import os
import sys
import time
import traceback
from contextlib import suppress
from typing import Any

import numpy as np
import psutil
import torch

from qscope.schema.commands import Advance, Ask, Cancel, EndPlay, Pace, Play
from qscope.schema.events import Answer, Failure, Frame, NeedWeights, PlayFailed, Refusal
from qscope.schema.problems import InputError
from qscope.workers.answers import Job, answer
from qscope.workers.channel import Channel
from qscope.workers.playback import Playback
from qscope.workers.policies import PolicyCache, WeightsNeededError
from qscope.workers.user_code import summarize

_SLICE_SECONDS = 0.01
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
        self._jobs: dict[int, Job] = {}  # by ticket, in the order of their turns

    def tick(self) -> None:
        waits = (session.pacer.wait() for session in self._sessions.values())
        command = self._channel.receive(0 if self._jobs else min(waits, default=math.inf))
        while command:
            self._obey(command)
            command = self._channel.receive(0)
        for name, session in list(self._sessions.items()):
            if not session.pacer.wait():
                self._move(name, session)
        if self._jobs:
            self._work(next(iter(self._jobs)), _SLICE_SECONDS)

    def _obey(self, command: Any) -> None:
        match command:
            case Ask(ticket, question):
                self._jobs[ticket] = answer(question, self._policies)
                self._work(ticket, 0)
            case Cancel(ticket) if ticket in self._jobs:
                with suppress(*_USER_ERRORS):
                    self._jobs.pop(ticket).close()
            case Play():
                self._play(command)
            case EndPlay(name):
                self._end(name)
            case Pace(session=name) | Advance(session=name) if name in self._sessions:
                self._sessions[name].pacer.obey(command)

    def _work(self, ticket: int, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        job = self._jobs.pop(ticket)
        reply: object
        try:
            while True:
                next(job)
                if time.monotonic() >= deadline:
                    self._jobs[ticket] = job
                    return
        except StopIteration as finished:
            reply = Answer(ticket, finished.value)
        except WeightsNeededError:
            reply = NeedWeights(ticket)
        except InputError as error:
            reply = Refusal(ticket, error.problems)
        except _USER_ERRORS as error:
            reply = Failure(ticket, summarize(error), traceback.format_exc())
        self._channel.send(reply)

    def _play(self, command: Play) -> None:
        try:
            if session := self._sessions.get(command.session):
                session.swap(command.policy)
            else:
                self._sessions[command.session] = Playback(command)
        except _USER_ERRORS as error:
            self._fail(command.session, error)

    def _move(self, name: str, session: Playback) -> None:
        try:
            if frame := session.move():
                self._channel.send(Frame(name, frame))
        except _USER_ERRORS as error:
            self._fail(name, error)

    def _fail(self, name: str, error: BaseException) -> None:
        self._end(name)
        self._channel.send(PlayFailed(name, summarize(error)))

    def _end(self, name: str) -> None:
        if session := self._sessions.pop(name, None):
            with suppress(*_USER_ERRORS):
                session.game.world.close()
