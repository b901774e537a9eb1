"""Running a test in namespaces of its own: no network but loopback, and no process that outlives it."""

import os
import secrets
import subprocess
import sys

import pytest

from tests.support.programs import find_program, require

_INSIDE = "TEST_IS_ISOLATED"


def is_isolated() -> bool:
    return _INSIDE in os.environ


def ran_isolated(request: pytest.FixtureRequest) -> bool:
    """Run the calling test again, isolated. False in that second run, which is to do the work."""
    if is_isolated():
        subprocess.run([find_program("ip"), "link", "set", "lo", "up"], check=True)
        return False
    require(find_program("unshare") and find_program("ip"), "unshare or iproute2")
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    unshare = ["unshare", *as_user, "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
    require(not subprocess.run([*unshare, "true"]).returncode, "support for namespaces")
    test = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "", request.node.nodeid]
    ray = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    result = subprocess.run(
        [*unshare, "sh", "-c", '"$@"; exit $?', "sh", *test],  # the shell stays, to reap orphans
        cwd=request.config.rootpath,
        env=os.environ | ray | {_INSIDE: "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    if "1 passed" not in result.stdout:
        pytest.skip(result.stdout)
    return True
