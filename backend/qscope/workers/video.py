"""An episode as a video file."""

import io
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qscope.envs.game import Game
from qscope.envs.reel import Reel
from qscope.learning.evaluation import Actor
from qscope.learning.networks.approximator import Approximator
from qscope.schema.events import Episode
from qscope.schema.exchange import MAX_VIDEO_MOVES, RecordVideo, VideoFormat
from qscope.schema.problems import refuse
from qscope.workers.jobs import Job
from qscope.workers.policies import PolicyCache
from qscope.workers.video_panel import COLOURS, Panel, Shot

Shots = Iterator[Shot | None]  # None for a move outside the part that is wanted

_FASTEST = 50  # frames a second; browsers slow down a GIF that asks for more
_COLOUR_CUBE = [level for colour in product((0, 64, 128, 191, 255), repeat=3) for level in colour]


def record_video(order: RecordVideo, policies: PolicyCache) -> Job[bytes]:
    _, approximator = policies.get(order.policy)
    file = io.BytesIO()
    with policies.games.borrow(order.policy.config) as game, av.open(file, "w", order.format) as container:
        panel = Panel(game.world.actions, order.policy.step)
        encoder = Encoder(container, order.format, game.world.steps_per_second)
        if isinstance(order.episode, int):
            shots = _new_game(order, order.episode, game, approximator)
        else:
            shots = _recorded(order, order.episode, game, approximator)
        for shot in shots:
            if shot and encoder.frames == MAX_VIDEO_MOVES:
                raise refuse("end", f"a video has at most {MAX_VIDEO_MOVES:,} moves; give a start and an end")
            if shot:
                encoder.add(panel.beside(shot))
            yield None
        if not encoder.frames:
            raise refuse("start", "there are no moves between the start and the end")
        encoder.finish()
    return file.getvalue()


def _new_game(order: RecordVideo, seed: int, game: Game, approximator: Approximator) -> Shots:
    game.world.show_effects()
    game.reset(seed)
    actor = Actor(seed, order.policy.config.evaluation.epsilon)
    while game.length != order.end:
        q_values = approximator.q_values(game.state[None])[0]
        move = actor.choose(q_values, game.length)
        yield _shot(game, q_values, move) if game.length >= order.start else None
        if game.step(*move).over:
            return


def _recorded(order: RecordVideo, episode: Episode, game: Game, approximator: Approximator) -> Shots:
    """It is always played to its end, where its record shows whether it went the same way."""
    reel = Reel(game, episode)
    wanted = range(order.start, episode.length if order.end is None else order.end)
    while not reel.is_over:
        is_wanted = game.length in wanted
        yield _shot(game, approximator.q_values(game.state[None])[0], reel.next_move) if is_wanted else None
        reel.step()
    if not game.repeats(episode):
        raise refuse("episode", "the environment did not repeat itself, so this cannot be played back")


def _shot(game: Game, q_values: NDArray[np.float32], move: tuple[int, bool]) -> Shot:
    return Shot(game.length, game.world.render(), game.score, q_values, *move)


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
