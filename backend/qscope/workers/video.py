"""An episode as a video file."""

import io
import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import av
import numpy as np
from PIL import Image

from qscope.envs.game import Game
from qscope.learning.inspection.sitting import Sitting
from qscope.learning.networks.approximator import Approximator
from qscope.schema.exchange import MAX_VIDEO_MOVES, RecordVideo, VideoFormat
from qscope.schema.problems import refuse
from qscope.workers.jobs import Job
from qscope.workers.policies import PolicyCache
from qscope.workers.video_panel import COLOURS, Panel, Shot

_FASTEST = 50  # frames a second; browsers slow down a GIF that asks for more
_COLOUR_CUBE = [level for colour in product((0, 64, 128, 191, 255), repeat=3) for level in colour]


def record_video(order: RecordVideo, policies: PolicyCache) -> Job[bytes]:
    approximator = policies.get(order.policy)
    file = io.BytesIO()
    options = {"final_delay": "100"} if order.format == "gif" else {}  # it rests a second before it loops
    with (
        policies.games.borrow(order.policy.config) as game,
        av.open(file, "w", order.format, options) as container,
    ):
        panel = Panel(game.world.actions, order.policy.step)
        encoder = Encoder(container, order.format, game.world.steps_per_second)
        for shot in _shots(order, game, approximator):
            if shot and shot.turn and encoder.frames == MAX_VIDEO_MOVES:
                raise refuse("end", f"a video has at most {MAX_VIDEO_MOVES:,} moves; give a start and an end")
            if shot:
                encoder.add(panel.beside(shot))
            yield None
        if not encoder.frames:
            raise refuse("start", "there are no moves between the start and the end")
        encoder.finish()
    return file.getvalue()


def _shots(order: RecordVideo, game: Game, approximator: Approximator) -> Iterator[Shot | None]:
    """None stands for a move outside the part that is wanted.

    A part that holds the last move ends with the state that it led to, and the episode's score.
    A recorded episode is played to its end, where its record shows whether it went the same way.
    """
    game.world.show_effects(isinstance(order.episode, int))
    sitting = Sitting(game, approximator, order.episode, order.policy.config.evaluation.epsilon)
    end = math.inf if order.end is None else order.end
    while not sitting.is_over and (sitting.reel or game.length < end):
        if order.start <= game.length < end:
            before = game.length, game.world.render(), game.score
            yield Shot(*before, sitting.move())
            if sitting.is_over:
                yield Shot(game.length, game.world.render(), game.score, None)
        else:
            sitting.skip()
            yield None
    if sitting.has_strayed:
        raise refuse("episode", "the environment did not repeat itself, so this cannot be played back")


class Encoder:
    def __init__(self, container: Any, kind: VideoFormat, moves_per_second: float) -> None:
        self._container, self._kind = container, kind
        self._rate = Fraction(min(moves_per_second, _FASTEST)).limit_denominator(100)
        self.frames = 0

    def _open(self, first: Image.Image) -> None:
        if self._kind == "gif":
            self._stream = self._container.add_stream("gif", self._rate, pix_fmt="pal8")
            self._palette = _palette_for(first)
        else:
            options = {"preset": "veryfast", "crf": "20", "threads": "1"}
            self._stream = self._container.add_stream("libx264", self._rate, options, pix_fmt="yuv420p")
        self._stream.width, self._stream.height = first.size

    def add(self, image: Image.Image) -> None:
        if not self.frames:
            self._open(image)
        frame = self._indexed(image) if self._kind == "gif" else av.VideoFrame.from_ndarray(np.asarray(image))
        frame.pts = self.frames
        self._container.mux(self._stream.encode(frame))
        self.frames += 1

    def _indexed(self, image: Image.Image) -> av.VideoFrame:
        indexes = image.quantize(palette=self._palette, dither=Image.Dither.NONE)
        colours = np.array(self._palette.getpalette(), np.uint8).reshape(256, 3)
        argb = np.pad(colours, ((0, 0), (1, 0)), constant_values=255)
        return av.VideoFrame.from_ndarray((np.asarray(indexes), argb), "pal8")  # type: ignore[arg-type]

    def finish(self) -> None:
        self._container.mux(self._stream.encode())


def _palette_for(first: Image.Image) -> Image.Image:
    """One palette lets a GIF store only what changed. The cube stands in for colours that come later."""
    levels = [*_COLOUR_CUBE, *(level for colour in COLOURS for level in colour)]
    levels += first.quantize(256 - len(levels) // 3, Image.Quantize.MAXCOVERAGE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette((levels + [0] * 768)[:768])
    return palette
