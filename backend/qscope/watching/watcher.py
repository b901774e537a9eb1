"""One watched loop, from the creation of its run to its end, however that comes."""

import atexit
import os
import platform
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from pydantic import ValidationError
from torch import nn

from qscope.client.client import Client
from qscope.client.connection import Connection
from qscope.config.limits import MAX_NAME_LENGTH
from qscope.config.paths import flatten
from qscope.errors import in_bytes, refuse
from qscope.formats.conversion.converter import Converter
from qscope.formats.conversion.environment import UserEnv, layers_of
from qscope.formats.conversion.q_function import Preprocess, QFunction
from qscope.protocol.ingest import MAX_WEIGHTS_BYTES, NewWatchedRun
from qscope.protocol.rest.plan import Provenance
from qscope.protocol.rest.resources import MAX_CONFIG_TEXT, Run, Watched
from qscope.protocol.workers.events import Crashed, Ended
from qscope.service.address import link
from qscope.user_code import summarize
from qscope.watching.sender import JSON, Sender
from qscope.watching.settings import as_text, known_settings, printable
from qscope.watching.tracker import Tracker
from qscope.watching.wrappers import RecordedEnv

_LIBRARIES = ("qscope", "torch", "numpy", "gymnasium")
_CREATION_SECONDS = 120  # a server that has just started is still importing torch


class Watcher:
    """It holds nothing that the user is given, so that the run can end when they let go of that."""

    original: Any
    connection: Connection
    sender: Sender

    def __init__(
        self,
        env: Any,
        q_network: nn.Module | None,
        name: str | None,
        config: object,
        preprocess: Preprocess | None,
        make_client: Callable[..., Client],
        quantiles: int | None = None,
    ) -> None:
        for earlier in list(_WATCHERS):
            # As when a notebook's cell is run again.
            if any(layer is earlier.original for layer in layers_of(env)):
                earlier.end()
            if earlier.sender.is_done.is_set() and not earlier.connection.is_own:
                _WATCHERS.discard(earlier)
        self.original, self._earlier_error = env, _uncaught_error()
        self.env = described = UserEnv(env)
        self.pid, self._thread = os.getpid(), threading.current_thread()
        space, actions = described.observation_space, len(described.actions)
        q_function = None if q_network is None else QFunction(q_network, space, actions, preprocess)
        converter, lacks = _convert(q_function, described, quantiles)
        new = _describe(described, name, config, converter, lacks, has_network=q_function is not None)

        self.connection = make_client(own_server="training").connection
        options = {"content": new.model_dump_json(), "headers": JSON, "timeout": _CREATION_SECONDS}
        self.run = Run.model_validate_json(self.connection.request("POST", "/ingest", **options))
        assert self.run.watched
        self.tracker = Tracker(
            self.run, described, q_function, converter if self.run.watched.has_checkpoints else None
        )
        self.sender = Sender(self.run.id, new.key, self.tracker, self.connection, make_client)
        _WATCHERS.add(self)
        for index, copy in enumerate(described.copies if described.is_vector else ()):
            described.copies[index] = RecordedEnv(copy, self.tracker, index, described.is_atari)
        print(*self._announcement(), sep="\n", flush=True)

    def _announcement(self) -> Iterator[str]:
        connection, page = self.connection, f"runs/{self.run.id}"
        # Output gets shared, and another machine's token would be of use to whoever read it.
        address = link(connection.url, connection.token, page)
        yield f"qscope: watch at {address if connection.is_local else address.partition('?')[0]}"
        if connection.is_own:
            yield "qscope: that server ends with this process. `qscope serve` shows the run afterwards."
        if self.run.watched and self.run.watched.has_network and self.run.watched.lacks:
            yield f"qscope: the run gets no checkpoints, as {self.run.watched.lacks}."

    def end_with(self, owner: object) -> None:
        """End the run when `owner` is collected, as no more steps can come then."""
        weakref.finalize(owner, self.end).atexit = False

    def end(self, error: BaseException | None = None) -> None:
        """It does not wait, so it may be called when the environment is collected."""
        if os.getpid() != self.pid or not self.tracker.is_on:
            return
        if not (step := self.tracker.outbox.step) and not error:
            self.tracker.outbox.warn("No step was seen. The loop has to step `run.env`, in place of its own.")
        how: Ended | Crashed = Ended(step, "halted" if isinstance(error, KeyboardInterrupt) else "completed")
        if isinstance(error, Exception) or (isinstance(error, SystemExit) and error.code):
            lines = "".join(traceback.format_exception(error))
            how = Crashed(printable(f"The script raised {summarize(error)}", 2000), printable(lines, 20_000))
        # Another thread may be drawing the very random numbers that calling the network would put back.
        self.tracker.end(
            how, with_network=threading.current_thread() is self._thread or not self._thread.is_alive()
        )
        for index, copy in enumerate(self.env.copies if self.env.is_vector else ()):
            if isinstance(copy, RecordedEnv) and copy.tracker is self.tracker:
                self.env.copies[index] = copy.env

    def finish(self, error: BaseException | None = None) -> None:
        self.end(error)
        if os.getpid() == self.pid:
            self.sender.wait(time.monotonic())
        if self.sender.is_done.is_set() and not self.connection.is_own:
            _WATCHERS.discard(self)

    def at_exit(self) -> None:
        error = _uncaught_error()
        self.end(None if error is self._earlier_error else error)


_WATCHERS: set[Watcher] = set()


def _uncaught_error() -> BaseException | None:
    """The one that is ending the script. At a prompt or in a notebook, an error ends nothing."""
    return None if hasattr(sys, "ps1") else getattr(sys, "last_value", None)


@atexit.register
def _finish_all() -> None:
    watchers = [watcher for watcher in _WATCHERS if watcher.pid == os.getpid()]
    for watcher in watchers:
        watcher.at_exit()
    began = time.monotonic()
    for watcher in watchers:
        watcher.sender.wait(began)
    for watcher in watchers:
        if watcher.connection.is_own:
            watcher.connection.close()


def _convert(
    q_function: QFunction | None, env: UserEnv, quantiles: int | None
) -> tuple[Converter | None, str | None]:
    """The converter, or else why there is none."""
    if q_function is None:
        return None, "no network was given to qscope.watch"
    try:
        converter = Converter(q_function, env, quantiles)
    except ValueError as error:
        return None, printable(error, MAX_CONFIG_TEXT)
    if len(converter.weights()) > MAX_WEIGHTS_BYTES:
        return None, f"its weights take more than the limit of {in_bytes(MAX_WEIGHTS_BYTES)}"
    return converter, None


def _describe(
    env: UserEnv,
    name: str | None,
    config: object,
    converter: Converter | None,
    lacks: str | None,
    has_network: bool,
) -> NewWatchedRun:
    environment, settings = env.describe(), known_settings(config)
    agent = converter.settings if converter else {}
    watched = Watched(
        config=as_text(config),
        known=[*flatten(settings), *(key for key in agent if key in ("network", "head"))],
        total_steps=settings.get("total_steps"),
        has_network=has_network,
        lacks=lacks,
        has_replays=bool(env.copies) and not env.is_atari,
        env_differs=env.is_atari and converter is not None,
    )
    versions = {"python": platform.python_version()} | {each: version(each) for each in _LIBRARIES}
    limit = {"max_episode_steps": env.spec.max_episode_steps} if env.spec and not env.is_atari else {}
    try:
        return NewWatchedRun(
            key=uuid4().hex,
            name=f"{environment.id:.180} · watched" if name is None else name,
            environment=environment,
            actions=[printable(label, 100) for label in env.actions],
            provenance=Provenance(versions=versions, hardware=platform.machine(), imported_code=None),
            watched=watched,
            settings=settings | limit,
            agent=agent,
            weights=converter.weights() if converter else None,
        )
    except ValidationError:
        raise refuse("name", f"should be one line of 1 to {MAX_NAME_LENGTH} characters") from None
