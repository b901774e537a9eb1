"""What the server makes of a request that has been checked and not started."""

from typing import Any

from qscope.config.run import RunConfig
from qscope.protocol.response_model import ResponseModel
from qscope.protocol.rest.plan import Plan


class Preview(Plan):
    """A checked request that has not been started."""

    baseline: RunConfig
    """The same environment and preset with no other changes."""
    request: dict[str, Any]
    """The request as it was read, with typed text turned into numbers, lists and mappings."""


class ExperimentPreview(ResponseModel):
    variants: list[str]
    runs: int
    steps: int
    """Over all runs."""
    disk_bytes: int
    """Over all runs, at most."""
    request: dict[str, Any]
    """The request as it was read, less the keys that are at their defaults."""
