"""Programs from outside Python that some tests need."""

import os
import shutil
from pathlib import Path

import pytest


def find_program(name: str) -> Path | None:
    """On PATH, or where Debian puts servers."""
    folders = [os.environ.get("PATH", ""), "/usr/sbin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return Path(found).resolve() if found else None


def require(present: object, what: str) -> None:
    """Skip visibly on a developer's machine; under CI, everything must be there."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
