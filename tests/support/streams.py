"""Reading a run's websocket as a careful client would."""

from collections import defaultdict
from collections.abc import Callable

from websockets.sync.client import ClientConnection

from tests.support.server import Json, Server, strict_json

PATIENCE = 120


def receive(stream: ClientConnection) -> Json:
    """The next message. A frame comes as its header, with the type "frame" and its `picture`."""
    message = stream.recv(PATIENCE)
    if isinstance(message, str):
        return strict_json(message)
    end = 4 + int.from_bytes(message[:4], "big")
    return {"type": "frame", **strict_json(message[4:end]), "picture": message[end:]}


def next_of(stream: ClientConnection, kind: str, wanted: Callable[[Json], object] = bool) -> Json:
    while True:
        if (message := receive(stream))["type"] == kind and wanted(message):
            return message


class Follower:
    """Builds up a run's episodes and curves from one stream after another."""

    def __init__(self) -> None:
        self.step = 0
        self.episodes: list[Json] = []
        self.steps_of: dict[str, list[int]] = defaultdict(list)
        self.rewinds: list[int] = []
        self.status: Json = {}
        self._stream: ClientConnection | None = None

    def _forget_after(self, step: int) -> None:
        self.step = min(self.step, step)
        self.episodes = [episode for episode in self.episodes if episode["step"] <= step]
        for steps in self.steps_of.values():
            steps[:] = [earlier for earlier in steps if earlier <= step]

    def follow(self, stream: ClientConnection, is_enough: Callable[[], object]) -> None:
        if stream is not self._stream:
            self._stream = stream
            self._forget_after(self.step)  # episodes that came ahead of their `metrics` message come again
        while not is_enough():
            message = receive(stream)
            match message.pop("type"):
                case "status":
                    self.status = message
                case "episode":
                    self.episodes.append(message)
                case "metrics":
                    self.step = message["step"]
                    for name, series in message["series"].items():
                        self.steps_of[name] += series["step"]
                case "rewind":
                    self.rewinds.append(message["step"])
                    self._forget_after(message["step"])

    def has_seen(self, status: str) -> bool:
        return self.status.get("status") == status and self.step >= self.status["step"]

    def check_against(self, server: Server, run_id: int) -> None:
        """Nothing is missing, and nothing came twice."""
        assert self.episodes == server.items(f"/runs/{run_id}/episodes")
        assert {"td_error", "episode_return"} <= self.steps_of.keys()
        for name, steps in self.steps_of.items():
            assert steps == server.get(f"/runs/{run_id}/metrics/{name}", points=10_000)["step"], name
