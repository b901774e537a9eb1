"""A typed client for scripts and notebooks."""

from qscope.client.client import Client, connect
from qscope.client.errors import ApiError, ClientError, NoServerError, RunFailedError
from qscope.client.experiment import ExperimentHandle
from qscope.client.run import RunHandle
from qscope.client.stream import Frame

__all__ = [
    "ApiError",
    "Client",
    "ClientError",
    "ExperimentHandle",
    "Frame",
    "NoServerError",
    "RunFailedError",
    "RunHandle",
    "connect",
]
