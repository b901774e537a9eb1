"""An experiment on a server."""

from typing import Self

from qscope.client.connection import Connection
from qscope.client.run import RunHandle
from qscope.client.waiting import is_at_rest, wait_until
from qscope.schema.comparison import Summary
from qscope.schema.resources import Experiment
from qscope.service.address import link


class ExperimentHandle:
    """`info` is the experiment as it was last seen."""

    def __init__(self, connection: Connection, info: Experiment) -> None:
        self._connection, self.info, self.id = connection, info, info.id

    def __repr__(self) -> str:
        return f"<Experiment {self.id} {self.info.name!r}: {self.info.statuses}>"

    @property
    def link(self) -> str:
        """Its page in the dashboard. It holds the token."""
        return link(self._connection.url, self._connection.token, f"experiments/{self.id}")

    @property
    def runs(self) -> list[RunHandle]:
        return [RunHandle(self._connection, run) for run in self.info.runs]

    def _update(self, method: str, action: str = "") -> Self:
        self.info = Experiment.model_validate(
            self._connection.call(method, f"/experiments/{self.id}{action}")
        )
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
        self._connection.call("DELETE", f"/experiments/{self.id}")

    def wait(self, timeout: float | None = None) -> Self:
        """Until no run is queued, training or being scored. Failed runs are reported by `summary`."""

        def is_over() -> bool:
            runs = self.refresh().runs
            return all(is_at_rest(run.info) for run in runs) and not any(run.awaits_score() for run in runs)

        wait_until(is_over, f"experiment {self.id}", timeout)
        return self.refresh()

    def summary(self) -> Summary:
        return Summary.model_validate(self._connection.call("GET", f"/experiments/{self.id}/summary"))
