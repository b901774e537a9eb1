"""A run's websocket, as typed messages."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import urlencode

from pydantic import TypeAdapter
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.sync.client import connect

from qscope.client.connection import Connection
from qscope.client.errors import REFUSED_TOKEN, ClientError, NoServerError
from qscope.client.waiting import is_at_rest
from qscope.protocol.stream import (
    FrameHeader,
    MetricsMessage,
    RewindMessage,
    ServerMessage,
    StatusMessage,
    unpack_frame,
)

View = Literal["none", "play", "train"]
_MESSAGES: TypeAdapter[ServerMessage] = TypeAdapter(ServerMessage)


class Frame(NamedTuple):
    header: FrameHeader
    picture: bytes  # PNG or JPEG

    @property
    def type(self) -> Literal["frame"]:
        return "frame"


def _parse(data: str | bytes) -> ServerMessage | Frame:
    return Frame(*unpack_frame(data)) if isinstance(data, bytes) else _MESSAGES.validate_json(data)


def messages(connection: Connection, run_id: int, view: View, after: int) -> Iterator[ServerMessage | Frame]:
    query = urlencode({"view": view, "after": after})
    address = f"ws{connection.url.removeprefix('http')}/api/runs/{run_id}/stream?{query}"
    headers = {"Authorization": f"Bearer {connection.token}"}
    proxy: Literal[True] | None = None if connection.is_local else True
    status, reached = None, after
    try:
        with connect(
            address, additional_headers=headers, proxy=proxy, max_size=None, ping_interval=None
        ) as socket:
            while view == "play" or not (status and is_at_rest(status.run) and reached >= status.step):
                yield (message := _parse(socket.recv()))
                if isinstance(message, StatusMessage):
                    status = message
                elif isinstance(message, MetricsMessage | RewindMessage):
                    reached = message.step
    except ConnectionClosed as closed:
        raise ClientError(f"the stream of run {run_id} ended at step {reached:,}: {closed}") from closed
    except (OSError, InvalidHandshake) as error:
        if isinstance(error, InvalidStatus) and error.response.status_code == 401:
            raise ClientError(REFUSED_TOKEN) from error
        raise NoServerError(f"the stream at {connection.url} cannot be reached: {error}") from error
