"""The long-lived process that plays for viewers and answers requests, sharing one thread among them."""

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

from qscope.errors import InapplicableError, InputError, WeightsNeededError
from qscope.protocol.workers.commands import Ask, Cancel, Control, EndPlay, Job, Play, Supply
from qscope.protocol.workers.events import Answer, Declined, Failure, Frame, NeedBlobs, PlayFailed, TaskId
from qscope.user_code import summarize
from qscope.workers.channel import Channel
from qscope.workers.inference.handlers import answer
from qscope.workers.inference.playback import SLICE_SECONDS, Playback
from qscope.workers.inference.policies import PolicyCache, discard
from qscope.workers.output import announce_task

_USER_ERRORS = (Exception, SystemExit)  # one environment may not end everyone's sessions
_NICENESS = 5  # trainers go first


def serve(channel: Channel, code_hash: str | None) -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)
    torch.set_num_threads(1)
    np.seterr(all="ignore")  # a diverging network still plays
    worker = InferenceWorker(channel)
    while True:
        worker.tick()


class InferenceWorker:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._policies = PolicyCache()
        self._sessions: dict[str, Playback] = {}
        self._jobs: dict[int, Job[Any]] = {}  # by request id, in the order of their turns
        self._unsupplied: dict[int, Job[Any]] = {}
        self._run_of: dict[TaskId | None, int | None] = {}
        self._task: TaskId | None = None

    def tick(self) -> None:
        waits = (session.wait() for session in self._sessions.values())
        if timeout := 0 if self._jobs else min(waits, default=math.inf):
            self._switch_to(None)
        command = self._channel.receive(timeout)
        while command:
            self._handle_command(command)
            command = self._channel.receive(0)
        self._play_due_sessions()
        if self._jobs:
            request_id = next(iter(self._jobs))
            self._work(request_id, self._jobs.pop(request_id), SLICE_SECONDS)

    def _play_due_sessions(self) -> None:
        """The owner's first. The audience's then take turns, until one of the owner's is due again."""
        due = [name for name, session in self._sessions.items() if not session.wait()]
        for name in sorted(due, key=lambda name: not self._sessions[name].for_owner):
            session = self._sessions[name] = self._sessions.pop(name)  # to the back of the line
            self._run_session(name, session.advance)
            if not session.for_owner and any(
                other.for_owner and not other.wait() for other in self._sessions.values()
            ):
                return

    def _switch_to(self, task: TaskId | None) -> None:
        """Called before any code of an environment's runs."""
        self._channel.advanced = True
        if task != self._task:
            self._task = task
            announce_task(task, self._run_of.get(task))

    def _handle_command(self, command: Any) -> None:
        match command:
            case Ask(request_id, request, run_id):
                self._run_of[request_id] = run_id
                self._work(request_id, answer(request, self._policies), 0)
            case Supply(request_id, blobs) if job := self._unsupplied.pop(request_id, None):
                self._work(request_id, job, 0, blobs)
            case Cancel(request_id) if job := self._jobs.pop(request_id, None) or self._unsupplied.pop(
                request_id, None
            ):
                self._switch_to(request_id)
                del self._run_of[request_id]
                with suppress(*_USER_ERRORS):
                    job.close()
            case Play():
                self._run_of[command.session] = command.run_id
                self._run_session(command.session, partial(self._play, command))
            case EndPlay(name) if name in self._sessions:
                self._switch_to(name)
                del self._run_of[name]
                self._policies.runners.put_back(self._sessions.pop(name).runner)
            case Control(name, request) if name in self._sessions:
                self._run_session(name, partial(self._sessions[name].control, request))

    def _work(self, request_id: int, job: Job[Any], seconds: float, blobs: list[bytes] | None = None) -> None:
        self._switch_to(request_id)
        deadline = time.monotonic() + seconds
        reply: object
        try:
            digests = job.send(blobs)
            while digests is None and time.monotonic() < deadline:
                digests = next(job)
            if digests is None:
                self._jobs[request_id] = job
                return
            self._unsupplied[request_id], reply = job, NeedBlobs(request_id, digests)
        except StopIteration as finished:
            reply = Answer(request_id, finished.value)
        except (InputError, InapplicableError, WeightsNeededError) as error:
            reply = Declined(request_id, error)
        except _USER_ERRORS as error:
            reply = Failure(request_id, summarize(error), traceback.format_exc())
        if request_id not in self._unsupplied:
            del self._run_of[request_id]
        self._channel.send(reply)

    def _play(self, command: Play) -> None:
        if session := self._sessions.get(command.session):
            session.swap(command.policy)
            session.for_owner = command.for_owner
        else:
            self._sessions[command.session] = Playback(command, self._policies.runners)

    def _run_session(self, name: str, work: Callable[[], Frame | None]) -> None:
        self._switch_to(name)
        try:
            if frame := work():
                self._channel.send(frame)
        except _USER_ERRORS as error:
            del self._run_of[name]
            if session := self._sessions.pop(name, None):
                discard(session.runner)
            reason = str(error) if isinstance(error, InapplicableError) else summarize(error)
            self._channel.send(PlayFailed(name, reason))
