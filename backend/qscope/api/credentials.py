"""Who may do what: the owner's token, the audience's, and the cookies that stand for them."""

import hmac
import os
import secrets
from hashlib import sha256
from pathlib import Path
from typing import Literal

from starlette.requests import HTTPConnection
from starlette.responses import Response

from qscope.service.address import token_path
from qscope.service.settings import Settings

Role = Literal["owner", "audience"]

REFUSED_TOKEN = (
    "that token is not this server's, or its link has been revoked: "
    "ask the owner for a new link, or take the one that `qscope serve` printed"
)
_COOKIE_SECONDS = 30 * 24 * 3600


def new_token() -> str:
    return secrets.token_urlsafe(32)


def owner_token(settings: Settings) -> str:
    """QSCOPE_TOKEN, else one that is made once and kept in the data dir, readable only by its owner."""
    if settings.token:
        return settings.token.get_secret_value()
    path = token_path(settings)
    if not path.exists() or not path.read_text().strip():
        with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(new_token())
    Path.chmod(path, 0o600)
    return path.read_text().strip()


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _same(given: str, expected: str | None) -> bool:
    return expected is not None and hmac.compare_digest(_bytes(given), _bytes(expected))


def _cookie_value(token: str) -> str:
    return hmac.new(_bytes(token), b"qscope cookie", sha256).hexdigest()


class Credentials:
    def __init__(self, owner: str, audience: str | None, port: int, data_dir: Path) -> None:
        self.owner = owner
        self.audience = audience
        self._single_use: str | None = None
        # Browsers send a host's cookies to all of its ports and paths, so each server needs its own name.
        self._cookie_name = "qscope-" + sha256(_bytes(f"{port} {data_dir} {owner}")).hexdigest()[:12]

    def issue_single_use_token(self) -> str:
        """For the link that opens the browser, as other users of the machine can read its command line."""
        self._single_use = new_token()
        return self._single_use

    def _tokens(self) -> list[tuple[Role, str]]:
        tokens: list[tuple[Role, str | None]] = [("owner", self.owner), ("audience", self.audience)]
        return [(role, token) for role, token in tokens if token]

    def _role_of_token(self, token: str) -> Role | None:
        return next((role for role, known in self._tokens() if _same(token, known)), None)

    def role_of(self, connection: HTTPConnection) -> Role | None:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":  # any other scheme is meant for a proxy
            return self._role_of_token(token.strip())
        if connection.scope["type"] == "websocket" and "token" in connection.query_params:
            return self._role_of_token(connection.query_params["token"])
        cookie = connection.cookies.get(self._cookie_name, "")
        return next((role for role, known in self._tokens() if _same(cookie, _cookie_value(known))), None)

    def sign_in(self, request: HTTPConnection, token: str, response: Response) -> bool:
        """Set the cookie if the token is good. An owner who tries the audience's link stays the owner."""
        if _same(token, self._single_use):
            token, self._single_use = self.owner, None
        if self._role_of_token(token) is None:
            return False
        value = _cookie_value(self.owner if self.role_of(request) == "owner" else token)
        secure = request.headers.get("x-forwarded-proto", request.scope["scheme"]) == "https"
        response.set_cookie(
            self._cookie_name, value, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
        )
        return True
