"""Train Pong, and film its Run page now and then for the README: python -m scripts.record_readme"""

import base64
import io
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from PIL import Image
from playwright.sync_api import Browser

from benchmarks.contenders import serving
from benchmarks.pages import chromium, open_page
from tests.support.server import Server

FILM = Path(__file__).parents[1] / "docs/images/pong.webp"
SHARES_OF_TRAINING = (0.05, 0.25, 0.55, 0.95)
CLIP_SECONDS = 3.5
_LEAST_FRAME_SECONDS = 0.06


def film_clip(browser: Browser, server: Server) -> list[tuple[Image.Image, int]]:
    """Frames in real time, each with its milliseconds."""
    page, shots = open_page(browser, server, "/runs/1"), []
    page.emulate_media(color_scheme="dark")
    page.wait_for_timeout(4000)  # for the strip of recent moves to fill
    frame_maker = page.context.new_cdp_session(page)

    def keep(shot: dict[str, Any]) -> None:
        frame_maker.send("Page.screencastFrameAck", {"sessionId": shot["sessionId"]})
        if not shots or shot["metadata"]["timestamp"] - shots[-1][1] >= _LEAST_FRAME_SECONDS:
            shots.append((shot["data"], shot["metadata"]["timestamp"]))

    frame_maker.on("Page.screencastFrame", keep)
    frame_maker.send("Page.startScreencast", {"format": "jpeg", "quality": 95})
    page.wait_for_timeout(1000 * CLIP_SECONDS)
    frame_maker.send("Page.stopScreencast")
    page.close()
    return [
        (Image.open(io.BytesIO(base64.b64decode(data))), round(1000 * (ended - began)))
        for (data, began), (_, ended) in pairwise(shots)
    ]


def main() -> None:
    with serving() as server, chromium() as browser:
        began, run, film = time.monotonic(), server.post("/runs", {"env": "ALE/Pong-v5"}), []
        for share in SHARES_OF_TRAINING:
            server.wait_for(run["id"], step=round(share * run["config"]["total_steps"]), timeout=3600)
            film += film_clip(browser, server)
        score = server.wait_for(run["id"], "completed", timeout=3600)["final_score"]
        print(f"A final score of {score:g} after {time.monotonic() - began:.0f} s")
    (first, *rest), milliseconds = zip(*film, strict=True)
    first.save(FILM, save_all=True, append_images=rest, duration=milliseconds, quality=70, kmax=0)


if __name__ == "__main__":
    main()
