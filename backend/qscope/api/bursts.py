"""Sending many small websocket messages in one write.

A fast run ends a thousand episodes a second, and each is a message to every viewer. ASGI takes them one by
one, at a system call each, which for a lecture hall costs more than the training does.
"""

from functools import lru_cache
from typing import Any

from fastapi import WebSocket
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame, Opcode

_FOLLOWING = "qscope.following"


@lru_cache(maxsize=16)  # a server's frames are not masked, so they are the same for every viewer
def _framed(texts: tuple[str, ...]) -> bytes:
    return b"".join(Frame(Opcode.TEXT, text.encode()).serialize(mask=False) for text in texts)


class BurstingProtocol(WebSocketsSansIOProtocol):
    async def send(self, message: Any) -> None:
        """The first of a burst goes the usual way, which waits for room and raises if the viewer is gone."""
        await super().send(message)
        if following := message.get(_FOLLOWING):
            self.transport.write(_framed(following))


async def send_burst(socket: WebSocket, texts: tuple[str, ...]) -> None:
    await socket.send({"type": "websocket.send", "text": texts[0], _FOLLOWING: texts[1:]})
