"""Fifty viewers on the audience's link. Their client shares the server's cores, so it only counts frames."""

import asyncio
import time
from itertools import pairwise
from statistics import mean
from urllib.parse import urlencode

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from benchmarks.contenders import Viewer
from benchmarks.racing import Row, timed_from
from tests.support.server import Json, Server

SEATS = 50
DASHBOARD = [{"facts": "false"}, {"view": "none", "episodes": "false"}]  # the Run page's two sockets
EVERYTHING = [{"after": 0}]

Arrivals = list[tuple[float, bool]]  # of frames, and whether each ended an episode


def _frame_rate(frames: Arrivals) -> float:
    """Within episodes, since the game rests between them."""
    return 1 / mean(later - earlier for (earlier, ended), (later, _) in pairwise(frames) if not ended)


async def _watch(address: str, frames: Arrivals) -> None:
    protocol = ClientProtocol(uri := parse_uri(address), max_size=None)
    reader, writer = await asyncio.open_connection(uri.host, uri.port)
    protocol.send_request(protocol.connect())
    try:
        while True:
            writer.writelines(protocol.data_to_send())
            protocol.receive_data(await reader.read(2**20))
            for event in protocol.events_received():
                if isinstance(event, Frame) and event.opcode is Opcode.BINARY:
                    frames.append((time.perf_counter(), b'"done":true' in event.data[:1000]))
    finally:
        writer.close()


async def _frame_rates(address: str, sockets: list[Json], until: Viewer) -> list[float]:
    env_indexes: list[Arrivals] = [[] for _ in range(SEATS)]
    watching = [
        asyncio.create_task(_watch(f"{address}&{urlencode(query)}", frames))
        for frames in env_indexes
        for query in sockets
    ]
    await asyncio.to_thread(until.join)
    for task in watching:
        task.cancel()
    return list(map(_frame_rate, env_indexes))


def crowded(server: Server, name: str, request: Json, sockets: list[Json]) -> Row:
    token, run = server.post("/audience")["token"], server.post("/runs", request)
    address = f"ws{server.url.removeprefix('http')}/api/runs/{run['id']}/stream?token={token}"
    with server.stream(run["id"], view="none", after=0, episodes="false") as stream:
        owner = Viewer(stream, run["config"]["total_steps"])
        rates = asyncio.run(_frame_rates(address, sockets, owner))
    server.call("DELETE", f"/runs/{run['id']}")
    speed = owner.steps_per_second(timed_from(run["config"]))
    return Row(name, f"slowest viewer {min(rates):.1f} frames/s; {speed:,.0f} steps/s")
