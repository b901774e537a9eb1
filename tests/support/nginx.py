"""nginx in front of a server, set up by the very block that the docs give."""

import re
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.programs import find_program, require
from tests.support.waiting import free_port, until

DEPLOYMENT = Path(__file__).parents[2] / "docs" / "deployment.md"


@pytest.fixture
def base(server, tmp_path):
    """The address, with a path, under which the proxy shows `server`."""
    require(nginx := find_program("nginx"), "nginx")
    [block] = re.findall(r"```nginx\n(.*?)```", DEPLOYMENT.read_text(encoding="utf-8"), re.DOTALL)
    port = free_port()
    folders = " ".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    site = f"listen 127.0.0.1:{port}; {block.replace('127.0.0.1:8000', f'127.0.0.1:{server.port}')}"
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log off; {folders} server {{ {site} }} }}"
    )
    address = f"http://127.0.0.1:{port}/user/a/proxy/8000/"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"{address}api/health", trust_env=False).is_success

    with subprocess.Popen([nginx, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as process:
        try:
            until(answers, "nginx")
            yield address
        finally:
            process.terminate()
