"""A run on a server."""

from collections.abc import Iterator, Mapping
from email.message import Message
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from qscope.client.display import Video, run_html
from qscope.client.errors import ClientError, RunFailedError
from qscope.client.handle import Handle
from qscope.client.stream import Frame, View, messages
from qscope.client.waiting import PENDING, is_at_rest, wait_until
from qscope.protocol.rest.resources import Checkpoint, Evaluation, Run, Series
from qscope.protocol.stream import ServerMessage
from qscope.protocol.workers.requests import VideoFormat

if TYPE_CHECKING:
    from qscope.agent import TrainedAgent

At = int | Literal["last", "best"]  # a checkpoint: by its step, the newest, or the one that scored best
ExportFormat = Literal["archive", "metrics", "episodes", "tensorboard", "safetensors", "onnx", "mp4", "gif"]
Columns = dict[str, list[Any]]  # as `pandas.DataFrame` takes them

_WHOLE_RUN = {
    "archive": "/export",
    "metrics": "/export/metrics.csv",
    "episodes": "/export/episodes.csv",
    "tensorboard": "/export/tensorboard",
}
_BY_SUFFIX: dict[str, ExportFormat] = {
    ".zip": "archive",
    ".csv": "metrics",
    ".safetensors": "safetensors",
    ".onnx": "onnx",
    ".mp4": "mp4",
    ".gif": "gif",
}


def _format_for(path: Path) -> ExportFormat:
    if path.is_dir():
        return "archive"
    if "tfevents" in path.name:
        return "tensorboard"
    if (kind := _BY_SUFFIX.get(path.suffix.lower())) is None:
        raise ClientError(f"name a format, or end {path.name} in one of {', '.join(_BY_SUFFIX)}")
    return "episodes" if kind == "metrics" and "episode" in path.stem.lower() else kind


class RunHandle(Handle[Run]):
    def __repr__(self) -> str:
        return f"<Run {self.id} {self.info.name!r}: {self.info.shown_status} at step {self.info.step:,}>"

    def _repr_html_(self) -> str:
        scores = self._series("episode_return", points=200)
        return run_html(self.refresh().info, scores, self._connection.url + self._path)

    def extend(self, total_steps: int) -> Self:
        return self._update("POST", "/extend", {"total_steps": total_steps})

    def awaits_score(self) -> bool:
        """Whether its final score is being worked out."""
        if self.info.final_score is not None or self.info.pruned:
            return False
        evaluations = self._connection.items(f"{self._path}/evaluations")
        return any(each["purpose"] == "final" and each["status"] in PENDING for each in evaluations)

    def wait(self, timeout: float | None = None) -> Self:
        """Until it is paused, or has ended and been scored. Raises RunFailedError if it failed."""
        wait_until(
            lambda: is_at_rest(self.refresh().info) and not self.awaits_score(), f"run {self.id}", timeout
        )
        if self.refresh().info.status == "failed":
            raise RunFailedError(f"run {self.id} failed: {self.info.error}")
        return self

    def stream(self, view: View = "none", after: int = 0) -> Iterator[ServerMessage | Frame]:
        """All that follows a step, until the run is at rest. A `view` adds frames, and `play` never ends."""
        return messages(self._connection, self.id, view, after)

    def _series(self, name: str, points: int) -> Series:
        return Series.model_validate(
            self._connection.call("GET", f"{self._path}/metrics/{name}", points=points)
        )

    def metrics(self, *names: str, points: int = 10_000) -> Columns:
        """Columns metric, step, mean, min and max, with at most `points` rows for each metric, or for all."""
        names = names or tuple(each["name"] for each in self._connection.call("GET", f"{self._path}/metrics"))
        columns: Columns = {key: [] for key in ("metric", *Series.model_fields)}
        for name in names:
            series = self._series(name, points)
            for key, values in [("metric", [name] * len(series.step)), *series]:
                columns[key] += values
        return columns

    def episodes(self) -> Columns:
        """Columns index, step, return and length."""
        rows = list(self._connection.items(f"{self._path}/episodes"))
        return {key: [row[key] for row in rows] for key in ("index", "step", "return", "length")}

    def checkpoints(self) -> list[Checkpoint]:
        return list(map(Checkpoint.model_validate, self._connection.items(f"{self._path}/checkpoints")))

    def checkpoint(self, at: At = "last") -> Checkpoint:
        saved = self.checkpoints()
        matches = (
            [each for each in saved if not each.rewound]
            if at == "last"
            else [each for each in saved if (each.best and at == "best") or each.step == at]
        )
        if matches:
            return matches[-1]
        if isinstance(at, str) or not saved:
            raise ClientError(f"run {self.id} has no {'scored ' if saved else ''}checkpoint yet")
        nearest = min(saved, key=lambda each: abs(each.step - at))
        raise ClientError(f"run {self.id} has no checkpoint at step {at}; the nearest is at {nearest.step}")

    def fork(
        self,
        changes: Mapping[str, Any] = {},
        /,
        *,
        at: At = "last",
        replay: bool | None = None,
        **settings: Any,
    ) -> "RunHandle":
        """A new run that goes on from a checkpoint to `total_steps`, which counts from 0."""
        path = f"/checkpoints/{self.checkpoint(at).id}/fork"
        created = self._connection.call("POST", path, {**changes, **settings}, replay=replay)
        return RunHandle(self._connection, Run.model_validate(created))

    def evaluate(
        self,
        episodes: int | None = None,
        seed: int | None = None,
        epsilon: float | None = None,
        at: At = "last",
    ) -> Evaluation:
        """Waits for the result. What is left out is as for the final score."""
        asked = {"episodes": episodes, "seed": seed, "epsilon": epsilon}
        created = self._connection.call("POST", f"/checkpoints/{self.checkpoint(at).id}/evaluations", asked)
        path = f"/evaluations/{created['id']}"
        wait_until(lambda: self._connection.call("GET", path)["status"] not in PENDING, "the evaluation")
        evaluation = Evaluation.model_validate(self._connection.call("GET", path))
        if evaluation.status != "completed":
            cause = evaluation.error or "it has no result"
            raise RunFailedError(f"the evaluation {evaluation.status}: {cause}")
        return evaluation

    def agent(self, at: At = "last") -> "TrainedAgent":
        """A `torch.nn.Module`, which has no further need of the server."""
        from qscope.agent import load_agent

        return load_agent(self._connection.request("GET", f"/checkpoints/{self.checkpoint(at).id}/export"))

    def _route(self, kind: ExportFormat, at: At | None, episode: int | None) -> tuple[str, dict[str, Any]]:
        if episode is not None and kind not in ("mp4", "gif"):
            raise ClientError(f"one episode can be exported as mp4 or gif, and not as {kind}")
        if kind in _WHOLE_RUN:
            return self._path + _WHOLE_RUN[kind], {}
        if episode is not None:
            chosen = None if at is None else self.checkpoint(at).id
            return f"{self._path}/export/episodes/{episode}", {"format": kind, "checkpoint": chosen}
        path = f"/checkpoints/{self.checkpoint('last' if at is None else at).id}/export"
        if kind in ("mp4", "gif"):
            return f"{path}/game", {"format": kind}
        return f"{path}/onnx" if kind == "onnx" else path, {}

    def video(
        self, episode: int | None = None, format: VideoFormat = "mp4", at: At | None = None, **part: int
    ) -> Video:
        """A training episode, or else a new one from `seed`. `start` and `end` choose the steps shown."""
        path, query = self._route(format, at, episode)
        return Video(self._connection.request("GET", path, params=dict(**query, **part)), format)

    def export(
        self,
        path: str | PathLike[str] = ".",
        format: ExportFormat | None = None,
        *,
        at: At | None = None,
        episode: int | None = None,
        overwrite: bool = True,
        **part: int | None,
    ) -> Path:
        """Returns the file. Its format follows from its name, and in a folder it gets the server's name."""
        target = Path(path)
        kind = format or _format_for(target)
        if kind == "tensorboard" and "tfevents" not in target.name:
            target.mkdir(parents=True, exist_ok=True)
        route, query = self._route(kind, at, episode)
        with self._connection.stream("GET", route, params=query | part) as response:
            if target.is_dir():
                headers = Message()
                headers["Content-Disposition"] = response.headers["Content-Disposition"]
                target /= Path(headers.get_filename("export")).name
            if target.exists() and not overwrite:
                raise FileExistsError(target)
            unfinished = target.with_name(f"{target.name}.part")
            try:
                with unfinished.open("wb") as file:
                    file.writelines(response.iter_bytes())
                return unfinished.replace(target)
            finally:
                unfinished.unlink(missing_ok=True)
