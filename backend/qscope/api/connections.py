"""Accepting connections, so that neither strangers nor the audience can use them all up."""

import asyncio
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from starlette.exceptions import HTTPException

from qscope.api.credentials import Role

MAX_REQUESTS = 1000
IDLE_SECONDS = 10
_SPARE_CONNECTIONS = 32  # beyond the requests, so that a new connection can always evict an idle one
_OTHER_FILES = 96  # the database's, and the pipes to workers
_WANTED_FILES = 4096  # each connection may have one of the dashboard's files open too


def make_room_for_requests() -> int:
    """Raise the limit on open files, which is 256 on macOS. Returns how many requests then fit at once."""
    if sys.platform == "win32":
        return MAX_REQUESTS
    import resource

    soft, hard = (
        sys.maxsize if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    files = max(soft, min(hard, _WANTED_FILES))
    if files > soft:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return min(MAX_REQUESTS, max(files // 8, files - _OTHER_FILES - _SPARE_CONNECTIONS))


@dataclass(eq=False)
class TrackedConnection:
    """It is idle unless a request with a token is being answered, however much a stranger sends on it."""

    peer: socket.socket
    transport: asyncio.Transport = field(init=False)
    requests: int = 0
    last_answered: float = field(default_factory=time.monotonic)


class Connections:
    """Idle ones are closed after a while, and make way at once for a new one that does not fit."""

    def __init__(self, max_requests: int) -> None:
        self._max_requests = max_requests
        self._requests = 0
        self._open: list[TrackedConnection] = []

    @contextmanager
    def answering(self, connection: TrackedConnection, role: Role) -> Iterator[None]:
        """The audience gets only part of the limit, so that it can never lock the owner out."""
        if self._requests >= (self._max_requests if role == "owner" else self._max_requests * 3 // 4):
            raise HTTPException(503, "the server has too many requests at once; try again")
        self._requests += 1
        connection.requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            connection.requests -= 1
            connection.last_answered = time.monotonic()

    async def accept(self, listener: socket.socket, make_protocol: Callable[..., Any]) -> None:
        """Each request finds its `TrackedConnection` in its ASGI state.

        asyncio's own server would accept without limit, and on Windows it stops listening for good after
        one aborted connection (https://github.com/python/cpython/issues/93821).
        """
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            try:
                connection = TrackedConnection((await loop.sock_accept(listener))[0])
                protocol = partial(make_protocol, app_state={"connection": connection})
                connection.transport, _ = await loop.connect_accepted_socket(protocol, connection.peer)
            except OSError:  # the client has gone already, or no file can be opened just now
                await asyncio.sleep(0.01)
                continue
            self._open.append(connection)
            idle = self._idle()
            if idle and len(self._open) > self._max_requests + _SPARE_CONNECTIONS:
                min(idle, key=lambda each: each.last_answered).transport.abort()

    async def close_idle(self) -> None:
        while True:
            await asyncio.sleep(IDLE_SECONDS / 10)
            for connection in self._idle():
                if time.monotonic() - connection.last_answered > IDLE_SECONDS:
                    connection.transport.close()  # once what it was sent has gone out

    def _idle(self) -> list[TrackedConnection]:
        self._open = [each for each in self._open if each.peer.fileno() != -1]
        return [each for each in self._open if not each.requests]
