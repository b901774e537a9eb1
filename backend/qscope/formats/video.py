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

from qscope.envs.runner import Runner
from qscope.errors import refuse
from qscope.formats.video_panel import COLOURS, Panel, Shot
from qscope.inspection.rollout import Rollout
from qscope.learning.networks.approximator import Approximator
from qscope.protocol.workers.commands import Job
from qscope.protocol.workers.requests import MAX_VIDEO_MOVES, RecordVideo, VideoFormat

_FASTEST = 50  # frames a second; browsers slow down a GIF that asks for more
_COLOUR_CUBE = [level for colour in product((0, 64, 128, 191, 255), repeat=3) for level in colour]


def record_video(request: RecordVideo, runner: Runner, approximator: Approximator) -> Job[bytes]:
    file = io.BytesIO()
    options = {"final_delay": "100"} if request.format == "gif" else {}  # it rests a second before it loops
    with av.open(file, "w", request.format, options) as container:
        panel = Panel(runner.env.actions, request.policy.step)
        encoder = Encoder(container, request.format, runner.env.steps_per_second)
        for shot in _shots(request, runner, approximator):
            if shot and shot.step and encoder.frames == MAX_VIDEO_MOVES:
                raise refuse("end", f"a video has at most {MAX_VIDEO_MOVES:,} steps; give a start and an end")
            if shot:
                encoder.add(panel.beside(shot))
            yield None
        if not encoder.frames:
            raise refuse("start", "there are no steps between the start and the end")
        encoder.finish()
    return file.getvalue()


def _shots(request: RecordVideo, runner: Runner, approximator: Approximator) -> Iterator[Shot | None]:
    """None stands for a step outside the part that is wanted.

    A part that holds the last step ends with the state that it led to, and the episode's score.
    A recorded episode is played to its end, where its record shows whether it went the same way.
    """
    runner.env.show_effects(isinstance(request.episode, int))
    rollout = Rollout(runner, approximator, request.episode, request.policy.config.evaluation.epsilon)
    end = math.inf if request.end is None else request.end
    while not rollout.is_done and (rollout.replayer or runner.length < end):
        if request.start <= runner.length < end:
            before = runner.length, runner.env.render(), runner.score
            returns = approximator.returns(runner.state[None])
            yield Shot(*before, rollout.step(), returns)
            if rollout.is_done:
                yield Shot(runner.length, runner.env.render(), runner.score, None)
        else:
            rollout.skip()
            yield None
    if rollout.has_mismatch:
        raise refuse("episode", "the environment did not repeat itself, so this cannot be played back")


class Encoder:
    def __init__(self, container: Any, kind: VideoFormat, steps_per_second: float) -> None:
        self._container, self._kind = container, kind
        self._rate = Fraction(min(steps_per_second, _FASTEST)).limit_denominator(100)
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
