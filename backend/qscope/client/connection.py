"""The connection to a server: the one that is named, the one that is running, or one of the caller's own."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, Literal
from urllib.parse import urlsplit

import httpx
from filelock import FileLock

from qscope.client.errors import ApiError, NoServerError
from qscope.service.address import find_server, token_path
from qscope.service.settings import Settings

OwnServer = Literal["training", "idle"]  # an idle one starts no run

_PAGE = 10_000
_TIMEOUT_SECONDS = 120  # for a server that is starting, or is saving its runs on the way out
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PAGE_OF_A_LINK = re.compile(r"(/(runs|experiments)/\d+)?/*$")  # any other path is a proxy's
_LOST = (httpx.ConnectError, httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError)


class Connection:
    def __init__(self, settings: Settings, own_server: OwnServer | None) -> None:
        self._settings, self._own_server = settings, own_server
        self._process: subprocess.Popen[bytes] | None = None
        self.is_temporary = False
        self._open()
        if not self.is_temporary:  # whoever started that server must be free to start it again
            self._own_server = None

    @property
    def is_own(self) -> bool:
        return self._process is not None

    def _open(self) -> None:
        url = self._settings.url or self._find_or_start()
        self.url = _PAGE_OF_A_LINK.sub("", (url if "://" in url else f"http://{url}").partition("?")[0])
        self.is_local = urlsplit(self.url).hostname in _LOOPBACK
        self.token = self._token(url)
        self._http = httpx.Client(
            base_url=f"{self.url}/api",
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=httpx.Timeout(None, connect=10),
            trust_env=not self.is_local,  # a proxy that the environment names could not reach this machine
        )
        self._is_lost = False

    def _token(self, url: str) -> str:
        """The data dir's token is sent to no other machine, unless that is where its own server is."""
        if in_link := httpx.URL(url).params.get("token"):
            return str(in_link)
        if self._settings.token:
            return self._settings.token.get_secret_value()
        path = token_path(self._settings)
        if path.exists() and (self.is_local or not self._settings.url):
            return path.read_text().strip()
        raise NoServerError(f"there is no token for {self.url}; set QSCOPE_TOKEN to the one in its link")

    def _find_or_start(self) -> str:
        data_dir = self._settings.data_dir
        if not self._own_server and not find_server(self._settings):
            raise NoServerError(f"no server is running on {data_dir}; start one with `qscope serve`")
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        with FileLock(data_dir / "starting.lock"):  # of two commands at once, one serves both
            while time.monotonic() < deadline:
                address = find_server(self._settings)
                if address and _answers(address.url):
                    self.is_temporary = address.temporary
                    return address.url
                if not address and self._process is None and self._own_server:
                    self._process = self._start_server()
                if self._process and self._process.poll() is not None:
                    raise NoServerError("the server could not start")
                time.sleep(0.05)
        raise NoServerError(f"the server on {data_dir} does not answer")

    def _start_server(self) -> subprocess.Popen[bytes]:
        """It exits when its input closes, so it never outlives this process. Ctrl-C is left to the caller."""
        variables = {
            "QSCOPE_TEMPORARY": str(self._own_server),
            "QSCOPE_DATA_DIR": str(self._settings.data_dir),
            "QSCOPE_PORT": os.environ.get("QSCOPE_PORT") or "0",
            "QSCOPE_DEMO": "",
            "QSCOPE_TOKEN": self._settings.token.get_secret_value() if self._settings.token else "",
        }
        imports = [f"--import={name}" for name in self._settings.imports]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "qscope", "serve", "--no-browser", *imports],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def close(self) -> None:
        """A server of the caller's own saves its runs, and exits."""
        self._http.close()
        if self._process:
            self._process.communicate(b"\n")  # a forked child of the caller may be holding the pipe open
            self._process = None

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        """Keywords whose value is None are left out of the query."""
        params = {key: value for key, value in options.pop("params", {}).items() if value is not None}
        try:
            with closing(self._send(method, path, params=params, **options)) as response:
                if not response.is_success:
                    response.read()
                    raise ApiError(response)
                yield response
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise NoServerError(f"the server at {self.url} cannot be reached: {error}") from error

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """A lost server is looked for afresh, as its port may be another program's by now.

        In place of a temporary one, this process starts its own, and the runs resume.
        """
        if not self._is_lost:
            try:
                return self._http.send(self._http.build_request(method, path, **options), stream=True)
            except _LOST as error:
                self._is_lost = not self._settings.url
                if not (self._is_lost and (method == "GET" or isinstance(error, httpx.ConnectError))):
                    raise
        if self.is_own and not _answers(self.url):
            self.close()
        self._http.close()
        self._open()
        return self._http.send(self._http.build_request(method, path, **options), stream=True)

    def request(self, method: str, path: str, **options: Any) -> bytes:
        """The whole body of the answer. The options are those of httpx."""
        with self.stream(method, path, **options) as response:
            return response.read()

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        answer = self.request(method, path, json=body, params=query)
        return json.loads(answer) if answer else None

    def items(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every page of a list."""
        offset, total = 0, 1
        while offset < total:
            page = self.call("GET", path, limit=_PAGE, offset=offset, **query)
            yield from page["items"]
            offset, total = offset + _PAGE, page["total"]


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{url}/api/health", trust_env=False).is_success
    return False
