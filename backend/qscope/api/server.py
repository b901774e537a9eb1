"""Serving, from opening the database to a tidy exit."""

import asyncio
import gc
import logging
import os
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from qscope.api.app import create_app, create_audience_app
from qscope.api.bursts import BurstingProtocol
from qscope.api.connections import MAX_REQUESTS, Connections, make_room_for_requests
from qscope.api.credentials import Credentials, Role, owner_token
from qscope.api.guard import Guard, Hosts, is_loopback
from qscope.errors import StartupError
from qscope.executors.interface import Executor
from qscope.executors.local import LocalExecutor
from qscope.service.address import advertising, has_been_served, link
from qscope.service.background import logger
from qscope.service.service import Service
from qscope.service.settings import Settings
from qscope.store import audience
from qscope.store.engine import sqlite_files
from qscope.store.engine.database import Database

MAX_VIEWER_MESSAGE_BYTES = 4096


class _Server(uvicorn.Server):
    """Uvicorn speaks the protocols, on the connections that `Connections` accepts."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, connections: Connections) -> None:
        super().__init__(config)
        self._listener, self._connections = listener, connections

    async def main_loop(self) -> None:
        protocol = partial(H11Protocol, self.config, self.server_state)
        with self._listener:
            async with asyncio.TaskGroup() as tasks:
                accepting = tasks.create_task(self._connections.accept(self._listener, protocol))
                closing_idle = tasks.create_task(self._connections.close_idle())
                await super().main_loop()
                accepting.cancel()
                closing_idle.cancel()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn's own handling would end the process before runs had saved."""
        yield


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=MAX_REQUESTS)
    except OSError as error:
        place = f"{settings.host}, port {settings.port}"
        raise StartupError(
            f"cannot listen on {place}: {error.strerror}; choose another --host or --port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _url(host: str, port: int) -> str:
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{name}]' if ':' in name else name}:{port}"


def _executor(settings: Settings) -> Executor:
    if not settings.ray:
        return LocalExecutor(settings.imports)
    if not find_spec("ray"):
        raise StartupError("--ray needs Ray: pip install '.[ray]' in a clone of qscope")
    from qscope.executors.ray_cluster import RayExecutor

    return RayExecutor(settings.ray, settings.imports)


def _exit_on_signals(server: uvicorn.Server, service: Service) -> None:
    loop = asyncio.get_running_loop()
    first_asked: float | None = None

    def on_signal(number: int, _frame: object) -> None:
        nonlocal first_asked
        if first_asked is None:
            first_asked, server.should_exit = time.monotonic(), True
            loop.call_soon_threadsafe(service.supervisor.halt_all)
            loop.call_soon_threadsafe(service.ingest.stop_commands)
        # A logout sends SIGHUP and then SIGTERM, and launchers such as uv pass one Ctrl-C on twice.
        elif number == signal.SIGINT and time.monotonic() - first_asked > 1:
            os._exit(130)  # workers exit when their pipes close, and runs resume from their checkpoints

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # as under nohup
            signal.signal(number, on_signal)

    def exit_with_the_client(pipe: int) -> None:
        os.read(pipe, 1)
        if first_asked is None:
            on_signal(0, None)

    if service.settings.temporary:
        # Off standard input, since on Windows a read that waits there would hang workers as they start.
        pipe = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=exit_with_the_client, args=[pipe], daemon=True).start()


async def _serve(
    settings: Settings, listener: socket.socket, database: Database, executor: Executor, token: str
) -> None:
    port = listener.getsockname()[1]
    url = _url(settings.host, port)
    credentials = Credentials(token, await database.read(audience.get_token), port, settings.data_dir)
    max_requests = make_room_for_requests()
    if max_requests < MAX_REQUESTS:
        settings = settings.model_copy(update={"max_viewers": min(settings.max_viewers, max_requests // 2)})
        logger.warning(
            "The hard limit on open files (ulimit -Hn) leaves room for %d requests and %d viewers at once.",
            max_requests,
            settings.max_viewers,
        )
    service, connections = Service(settings, database, executor), Connections(max_requests)
    apps: dict[Role, FastAPI] = {"owner": create_app(), "audience": create_audience_app()}
    for app in apps.values():
        app.state.service, app.state.credentials = service, credentials
    config = uvicorn.Config(
        Guard(
            apps, credentials, Hosts(settings.host, settings.allowed_hosts), connections, settings.max_import
        ),
        lifespan="off",
        log_config=None,
        log_level="warning",  # request lines, which may hold a token, are never logged
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=1,
        ws=BurstingProtocol,
        ws_max_size=MAX_VIEWER_MESSAGE_BYTES,
        ws_ping_timeout=90,  # a viewer that stalls costs nothing, and may yet catch up
        ws_per_message_deflate=False,  # frames are compressed already
    )
    config.load()
    server = _Server(config, listener, connections)
    _exit_on_signals(server, service)
    gc.freeze()  # or each full collection walks all that was imported, and stalls requests for 100 ms
    async with service.running():
        if not settings.temporary:
            print(f"qscope is at {link(url, token)}", flush=True)
        if not is_loopback(settings.host):
            logger.warning("Other machines can connect, and the token crosses the network unencrypted.")
        if not settings.no_browser:
            opening = link(url, credentials.issue_single_use_token())
            threading.Thread(target=_open_browser, args=[opening], daemon=True).start()
        await server.serve(sockets=[])


def _open_browser(address: str) -> None:
    # With no display, the browser would be a text one that takes over the server's terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        webbrowser.open(address)


def serve(settings: Settings) -> None:
    """Returns after Ctrl-C, once runs are saved. Raises StartupError if it cannot begin."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logger.setLevel(logging.WARNING if settings.temporary else logging.INFO)
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        token = owner_token(settings)
        address = settings.database_address
        if isinstance(address, Path) and has_been_served(settings):
            sqlite_files.recover_misplaced(address)
        database = Database(address, settings.disk_reserve)
    except OSError as error:
        raise StartupError(f"cannot use {error.filename}: {error.strerror}") from None
    with closing(database), _listen(settings) as listener:
        executor = _executor(settings)
        with advertising(settings, _url(settings.host, listener.getsockname()[1])):
            asyncio.run(_serve(settings, listener, database, executor, token))
