"""An experiment on a server."""

from typing import Self

from qscope.client.errors import ClientError
from qscope.client.handle import Handle
from qscope.client.run import Columns, RunHandle
from qscope.client.waiting import is_at_rest, wait_until
from qscope.protocol.rest.comparison import Axis, Curves, Summary
from qscope.protocol.rest.resources import Experiment, Run

_CURVE_COLUMNS = ("x", "count", "mean", "low", "high")
_TRIAL_COLUMNS = ("number", "run_id", "state", "step", "score")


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
            is_searching = self.info.search is not None and self.info.search.status == "searching"
            if is_searching and not any(run.info.status == "paused" for run in runs):
                return False  # it is between two trials
            return all(is_at_rest(run.info) for run in runs) and not any(run.awaits_score() for run in runs)

        wait_until(is_done, f"experiment {self.id}", timeout)
        return self.refresh()

    def summary(self) -> Summary:
        return Summary.model_validate(self._connection.call("GET", f"{self._path}/summary"))

    def trials(self) -> Columns:
        """A search's trials, as columns number, run_id, state, step, score and one for each setting."""
        if not (search := self.summary().search):
            raise ClientError(f"experiment {self.id} is not a search")
        return {key: [getattr(trial, key) for trial in search.trials] for key in _TRIAL_COLUMNS} | {
            path: [trial.changes[path] for trial in search.trials] for path in search.space
        }

    def train_best(self) -> RunHandle:
        """Start a run with the settings of a search's best trial, on a new seed."""
        created = self._connection.call("POST", f"{self._path}/train-best")
        return RunHandle(self._connection, Run.model_validate(created))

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
