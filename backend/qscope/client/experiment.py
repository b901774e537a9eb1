"""An experiment on a server."""

from typing import Self

from qscope.client.handle import Handle
from qscope.client.run import RunHandle
from qscope.client.waiting import is_at_rest, wait_until
from qscope.schema.comparison import Summary
from qscope.schema.resources import Experiment


class ExperimentHandle(Handle[Experiment]):
    def __repr__(self) -> str:
        return f"<Experiment {self.id} {self.info.name!r}: {self.info.statuses}>"

    @property
    def runs(self) -> list[RunHandle]:
        return [RunHandle(self._connection, run) for run in self.info.runs]

    def wait(self, timeout: float | None = None) -> Self:
        """Until no run is queued, training or being scored. Failed runs are reported by `summary`."""

        def is_over() -> bool:
            runs = self.refresh().runs
            return all(is_at_rest(run.info) for run in runs) and not any(run.awaits_score() for run in runs)

        wait_until(is_over, f"experiment {self.id}", timeout)
        return self.refresh()

    def summary(self) -> Summary:
        return Summary.model_validate(self._connection.call("GET", f"{self._path}/summary"))
