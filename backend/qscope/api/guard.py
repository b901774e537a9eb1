"""The checks that every request passes before it is routed, so that a new route is closed by default."""

import ipaddress
import re
import socket
from collections.abc import Sequence
from urllib.parse import quote, urlencode, urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from qscope.api.credentials import Credentials
from qscope.schema.problems import in_bytes

OPEN_ROUTES = ("/api/health", "/api/session")
# Exports are reads, but each costs seconds of the database or of a player.
_OWNER_ONLY_READS = re.compile(r"/api/(audience|(runs|checkpoints)/[^/]+/export(/.*)?)\n?", re.DOTALL)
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


def audience_may(method: str, path: str) -> bool:
    return method in ("GET", "HEAD") and not _OWNER_ONLY_READS.fullmatch(path)


def _limit_body(receive: Receive, connection: HTTPConnection, max_import: int) -> Receive:
    path, hint = connection.scope["path"], ""
    limit = MAX_OBSERVATIONS_BODY_BYTES if path.endswith("/q-values") else MAX_BODY_BYTES
    if path == "/api/imports":
        limit, hint = max_import, "; QSCOPE_MAX_IMPORT raises it"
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


class Guard:
    def __init__(self, app: ASGIApp, credentials: Credentials, hosts: Hosts, max_import: int) -> None:
        self._app = app
        self._max_import = max_import
        self._credentials = credentials
        self._hosts = hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection, answer = HTTPConnection(scope), self._app
        try:
            self._check_sender(connection)
            if self._is_sign_in_link(connection):
                answer = self._sign_in(connection)
            else:
                self._check_role(connection)
                receive = _limit_body(receive, connection, self._max_import)
        except HTTPException as refusal:
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await answer(scope, receive, send)

    def _check_sender(self, connection: HTTPConnection) -> None:
        host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
        if not self._hosts.knows(host):
            raise HTTPException(403, f"unknown host {host[:100]!r}; --allowed-host can admit it")
        if origin is not None and not self._hosts.trusts(origin, host):
            raise HTTPException(403, f"foreign origin {origin[:100]!r}; --allowed-host can admit it")

    def _check_role(self, connection: HTTPConnection) -> None:
        path = connection.scope["path"]
        if not path.startswith("/api/") or path in OPEN_ROUTES:
            return
        role = connection.state.role = self._credentials.role_of(connection)
        if role is None:
            detail = "a token is needed: open the link that the server printed, or send a bearer token"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if role != "owner" and not audience_may(connection.scope.get("method", "GET"), path):
            raise HTTPException(403, "this link can only watch")

    @staticmethod
    def _is_sign_in_link(connection: HTTPConnection) -> bool:
        path = connection.scope["path"]
        is_page = path == "/api/docs" or not path.startswith("/api/")
        return is_page and connection.scope.get("method") == "GET" and "token" in connection.query_params

    def _sign_in(self, connection: HTTPConnection) -> Response:
        """Take the token out of the address bar. The redirect is relative, to work behind any proxy."""
        query = urlencode([pair for pair in connection.query_params.multi_items() if pair[0] != "token"])
        page = quote(connection.scope["path"].rpartition("/")[2])
        response = RedirectResponse(
            f"./{page}{'?' if query else ''}{query}", 303, {"Cache-Control": "no-store"}
        )
        self._credentials.sign_in(connection, connection.query_params["token"], response)
        return response
