"""What runs and experiments have in common."""

from typing import Generic, Self, TypeVar

from qscope.client.connection import Connection
from qscope.protocol.rest.resources import Experiment, Run
from qscope.service.address import link

Info = TypeVar("Info", bound=Run | Experiment)


class Handle(Generic[Info]):
    """`info` is the run or experiment as last fetched. Methods that change it also refresh `info`."""

    def __init__(self, connection: Connection, info: Info) -> None:
        self._connection, self.info, self.id = connection, info, info.id
        self._path = f"/{'runs' if isinstance(info, Run) else 'experiments'}/{info.id}"

    @property
    def link(self) -> str:
        """Its page in the dashboard. It holds the token."""
        return link(self._connection.url, self._connection.token, self._path.lstrip("/"))

    def _update(self, method: str, action: str = "", body: object = None) -> Self:
        fields = self._connection.call(method, self._path + action, body)
        self.info = type(self.info).model_validate(fields)  # type: ignore[assignment]
        return self

    def refresh(self) -> Self:
        return self._update("GET")

    def pause(self) -> Self:
        return self._update("POST", "/pause")

    def resume(self) -> Self:
        return self._update("POST", "/resume")

    def stop(self) -> Self:
        return self._update("POST", "/stop")

    def delete(self) -> None:
        self._connection.call("DELETE", self._path)
