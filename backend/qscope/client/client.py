"""Starting, finding and importing runs."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from qscope.client.connection import Connection, OwnServer
from qscope.client.errors import ClientError
from qscope.client.experiment import ExperimentHandle
from qscope.client.run import RunHandle
from qscope.protocol.rest.resources import Experiment, Run, Status
from qscope.service.settings import Settings

if TYPE_CHECKING:
    from torch import nn

Place = str | PathLike[str]


class Client:
    """Uses the server at `url`, or else the one that is running on the data dir.

    Arguments that are left out come from QSCOPE_URL, QSCOPE_TOKEN, QSCOPE_DATA_DIR and QSCOPE_IMPORT.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        data_dir: Place | None = None,
        own_server: OwnServer | None = None,
        imports: Sequence[str] = (),
    ) -> None:
        given: dict[str, Any] = {"url": url, "token": token, "data_dir": data_dir, "imports": list(imports)}
        settings = Settings(**{name: value for name, value in given.items() if value})
        self.connection = Connection(settings, own_server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    def _handle(self, fields: dict[str, Any]) -> RunHandle:
        return RunHandle(self.connection, Run.model_validate(fields))

    def start(self, config: str | Mapping[str, Any] = {}, /, **settings: Any) -> RunHandle:
        """Start a run from an environment's id or a config. Keywords are settings, laid over it."""
        request = {"env": config} if isinstance(config, str) else dict(config)
        return self._handle(self.connection.call("POST", "/runs", request | settings))

    def run(self, run_id: int) -> RunHandle:
        return self._handle(self.connection.call("GET", f"/runs/{run_id}"))

    def runs(self, *statuses: Status, search: str | None = None) -> list[RunHandle]:
        """Oldest first. `search` is text in the name, env, tags or notes."""
        found = self.connection.items("/runs", status=list(statuses), q=search, order="asc")
        return list(map(self._handle, found))

    def import_run(
        self, path: "Place | nn.Module", env: Any = None, preprocess: Callable[[Any], Any] | None = None
    ) -> RunHandle:
        """From a run's archive, an agent file, a Stable-Baselines3 DQN zip, or a torch module.

        The last two need their `env`: its id or, for a module, the environment itself. `preprocess` turns
        an observation into the module's input.
        """
        if not isinstance(path, str | PathLike):
            from qscope.formats.conversion.modules import pack_module

            return self._import(("agent.safetensors", pack_module(path, env, preprocess)), None)
        if Path(path).is_dir():
            raise ClientError(f"{path} is a folder; give the zip itself")
        with Path(path).open("rb") as file:
            return self._import(file, env)

    def _import(self, file: object, env: str | None) -> RunHandle:
        answer = self.connection.request("POST", "/imports", files={"file": file}, params={"env": env})
        return RunHandle(self.connection, Run.model_validate_json(answer))

    def start_experiment(self, request: Mapping[str, Any] = {}, /, **fields: Any) -> ExperimentHandle:
        """Takes `name`, `base`, `variants`, `grid` or `search`, and `seeds`, as POST /experiments does."""
        created = self.connection.call("POST", "/experiments", {**request, **fields})
        return ExperimentHandle(self.connection, Experiment.model_validate(created))

    def tune(self, run_id: int, **search: Any) -> ExperimentHandle:
        """Search around a run's settings, as its Tune button does. Takes `trials`, `minutes` and `space`."""
        proposed = self.connection.call("GET", f"/runs/{run_id}/tuning")
        return self.start_experiment(proposed, search=proposed["search"] | search)

    def experiment(self, experiment_id: int) -> ExperimentHandle:
        found = self.connection.call("GET", f"/experiments/{experiment_id}")
        return ExperimentHandle(self.connection, Experiment.model_validate(found))


def connect(*, data_dir: Place | None = None, imports: Sequence[str] = ()) -> Client:
    """A client of the running server. With none, it starts one, which lasts until the client is closed."""
    return Client(data_dir=data_dir, own_server="training", imports=imports)
