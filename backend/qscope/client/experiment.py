"""An experiment on a server."""

from typing import Self

from qscope.client.handle import Handle
from qscope.client.run import Columns, RunHandle
from qscope.client.waiting import is_at_rest, wait_until
from qscope.protocol.rest.comparison import Axis, Curves, Summary
from qscope.protocol.rest.resources import Experiment

_CURVE_COLUMNS = ("x", "count", "mean", "low", "high")


class ExperimentHandle(Handle[Experiment]):
    def __repr__(self) -> str:
        return f"<Experiment {self.id} {self.info.name!r}: {self.info.statuses}>"

    @property
    def runs(self) -> list[RunHandle]:
        return [RunHandle(self._connection, run) for run in self.info.runs]

    def wait(self, timeout: float | None = None) -> Self:
        """Until no run is queued, training or being scored. Failed runs are reported by `summary`."""

        def is_done() -> bool:
            runs = self.refresh().runs
            return all(is_at_rest(run.info) for run in runs) and not any(run.awaits_score() for run in runs)

        wait_until(is_done, f"experiment {self.id}", timeout)
        return self.refresh()

    def summary(self) -> Summary:
        return Summary.model_validate(self._connection.call("GET", f"{self._path}/summary"))

    def curves(
        self, metric: str = "episode_return", x: Axis = "step", points: int = 50, env: str | None = None
    ) -> Columns:
        """The Compare page's chart, as columns variant, x, count, mean, low and high."""
        fields = self._connection.call("GET", f"{self._path}/curves/{metric}", x=x, points=points, env=env)
        curves = Curves.model_validate(fields).variants
        return {"variant": [label for label, curve in curves.items() for _ in curve.x]} | {
            key: [value for curve in curves.values() for value in getattr(curve, key)]
            for key in _CURVE_COLUMNS
        }
