"""The checks that every request passes before it is routed, so that a new route is closed by default."""

import ipaddress
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import quote, urlencode, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qscope.api.connections import Connections, TrackedConnection
from qscope.api.credentials import REFUSED_TOKEN, Credentials, Role
from qscope.errors import in_bytes
from qscope.protocol import ingest

OPEN_ROUTES = ("/api/health", "/api/session")
_NO_TOKEN = "a token is needed: open the link that the server printed, or send a bearer token"
MAX_BODY_BYTES = 2**20
MAX_OBSERVATIONS_BODY_BYTES = 32 * 2**20


def _hostname(netloc: str) -> str:
    try:
        return urlsplit(f"//{netloc}").hostname or ""
    except ValueError:
        return ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost"


class Hosts:
    """Checking Host stops DNS rebinding; checking Origin stops other pages from using the cookie."""

    def __init__(self, bound_to: str, allowed: Sequence[str]) -> None:
        self._is_public = not is_loopback(bound_to)
        self._origins = {entry.lower() for entry in allowed}
        self._names = {bound_to.lower(), *map(_hostname, allowed)} - {""}
        if self._is_public:
            self._names.add(socket.gethostname().lower())

    def knows(self, host: str) -> bool:
        name = _hostname(host)
        return is_loopback(name) or name in self._names or (self._is_public and _address(name) is not None)

    def trusts(self, origin: str, host: str) -> bool:
        """The port counts: another user's server on the same machine is not this one."""
        return origin.lower().partition("://")[2] in {host.lower(), *self._origins}


def _limit_body(receive: Receive, connection: HTTPConnection, max_import: int) -> Receive:
    path, hint = connection.scope["path"], ""
    limit = MAX_OBSERVATIONS_BODY_BYTES if path.endswith("/q-values") else MAX_BODY_BYTES
    if path == "/api/imports":
        limit, hint = max_import, "; QSCOPE_MAX_IMPORT raises it"
    elif path.startswith("/api/ingest"):
        limit = ingest.MAX_BODY_BYTES
    too_large = HTTPException(413, f"the request is larger than the limit of {in_bytes(limit)}{hint}")
    if int(connection.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return counting


def _noting_progress(send: Send, connection: TrackedConnection) -> Send:
    """A slow download of the dashboard needs no token, and is not idle."""

    async def noting(message: Message) -> None:
        await send(message)
        connection.last_answered = time.monotonic()

    return noting


@dataclass(frozen=True)
class Guard:
    """Each role has an application of its own. What needs no token is in the owner's."""

    apps: Mapping[Role, ASGIApp]
    credentials: Credentials
    hosts: Hosts
    connections: Connections
    max_import: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection, answer = HTTPConnection(scope), self.apps["owner"]
        with ExitStack() as until_answered:
            try:
                self._check_sender(connection)
                if self._is_sign_in_link(connection):
                    answer = self._sign_in(connection)
                elif role := self._check_role(connection):
                    until_answered.enter_context(
                        self.connections.answering(connection.state.connection, role)
                    )
                    answer = self.apps[role]
                else:
                    send = _noting_progress(send, connection.state.connection)
                receive = _limit_body(receive, connection, self.max_import)
            except HTTPException as refusal:
                answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send)

    def _check_sender(self, connection: HTTPConnection) -> None:
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        if not self.hosts.knows(host):
            raise HTTPException(403, f"unknown host {host[:100]!r}; --allowed-host can admit it")
        if origin is not None and not self.hosts.trusts(origin, host):
            raise HTTPException(403, f"foreign origin {origin[:100]!r}; --allowed-host can admit it")

    def _check_role(self, connection: HTTPConnection) -> Role | None:
        """None where no token is needed."""
        path = connection.scope["path"]
        if not path.startswith("/api/") or path in OPEN_ROUTES:
            return None
        role = connection.state.role = self.credentials.role_of(connection)
        if role is None:
            detail = REFUSED_TOKEN if "authorization" in connection.headers else _NO_TOKEN
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        return role

    @staticmethod
    def _is_sign_in_link(connection: HTTPConnection) -> bool:
        path = connection.scope["path"]
        is_page = path == "/api/docs" or not path.startswith("/api/")
        return is_page and connection.scope.get("method") == "GET" and "token" in connection.query_params

    def _sign_in(self, connection: HTTPConnection) -> Response:
        """Take the token out of the address bar. The redirect is relative, to work behind any proxy."""
        response = Response(status_code=303, headers={"Cache-Control": "no-store"})
        query = [pair for pair in connection.query_params.multi_items() if pair[0] != "token"]
        is_good = self.credentials.sign_in(connection, connection.query_params["token"], response)
        if not is_good and not self.credentials.role_of(connection):
            query.append(("link", "refused"))  # for the sign-in page to explain
        page = quote(connection.scope["path"].rpartition("/")[2])
        response.headers["Location"] = f"./{page}{'?' if query else ''}{urlencode(query)}"
        return response
