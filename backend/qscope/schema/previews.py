"""What the server makes of a request that has been checked and not started."""

from typing import Any

from qscope.schema.config import RunConfig
from qscope.schema.plan import Plan
from qscope.schema.shape import Shape


class Preview(Plan):
    """A checked request that has not been started."""

    baseline: RunConfig
    """The same environment and preset with no other changes."""
    request: dict[str, Any]
    """The request as it was read, with typed text turned into numbers, lists and mappings."""


class ExperimentPreview(Shape):
    variants: list[str]
    runs: int
    steps: int
    """Over all runs."""
    disk_bytes: int
    """Over all runs, at most."""
    request: dict[str, Any]
    """The request as it was read, less the keys that are at their defaults."""
