"""An episode as a video file."""

import io
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, product
from typing import Any

import av
import numpy as np
from PIL import Image

from qscope.envs.game import Game, moves_of
from qscope.learning.evaluation import play_episode
from qscope.learning.networks.approximator import Approximator
from qscope.schema.exchange import MAX_VIDEO_MOVES, RecordVideo, VideoFormat
from qscope.schema.problems import refuse
from qscope.workers.jobs import Job
from qscope.workers.policies import PolicyCache
from qscope.workers.video_panel import COLOURS, Panel, Shot

_FASTEST = 50  # frames a second; browsers slow down a GIF that asks for more
_COLOUR_CUBE = [level for colour in product((0, 64, 128, 191, 255), repeat=3) for level in colour]


def record_video(order: RecordVideo, policies: PolicyCache) -> Job[bytes]:
    _, approximator = policies.get(order.policy)
    file = io.BytesIO()
    with policies.games.borrow(order.policy.config) as game, av.open(file, "w", order.format) as container:
        panel = Panel(game.world.actions, order.policy.step)
        encoder = Encoder(container, order.format, game.world.steps_per_second)
        for shot in _shots(order, game, approximator):
            if encoder.frames == MAX_VIDEO_MOVES:
                raise refuse("end", f"a video has at most {MAX_VIDEO_MOVES:,} moves; give a start and an end")
            if shot:
                encoder.add(panel.beside(shot))
            yield None
        if not encoder.frames:
            raise refuse("start", "there are no moves between the start and the end")
        encoder.finish()
    return file.getvalue()


def _moves(order: RecordVideo, game: Game, approximator: Approximator) -> Iterator[tuple[int, bool, bool]]:
    """Resets the game at once. Each item makes a move, and is (action, explored, over)."""
    if isinstance(order.episode, int):
        game.world.show_effects()
        turns = play_episode(game, approximator, order.episode, order.policy.config.evaluation.epsilon)
        return ((*turn.move, turn.outcome.over) for turn in turns)
    game.reset(order.episode.seed)
    recorded = moves_of(order.episode)
    return ((*move, game.step(*move).over or game.length == len(recorded)) for move in recorded)


def _shots(order: RecordVideo, game: Game, approximator: Approximator) -> Iterator[Shot | None]:
    """None for each move outside the wanted part. A recorded episode is played to its end, to check it."""
    moves, is_recorded = _moves(order, game, approximator), not isinstance(order.episode, int)
    for number in count():
        is_past = order.end is not None and number >= order.end
        if is_past and not is_recorded:
            return
        is_wanted = number >= order.start and not is_past
        scene = is_wanted and (game.world.render(), game.score, approximator.q_values(game.state[None])[0])
        action, explored, over = next(moves)
        yield Shot(number, *scene, action, explored) if scene else None
        if over:
            break
    if not isinstance(order.episode, int) and not game.repeats(order.episode):
        raise refuse(
            "episode", "the environment did not repeat itself, so this episode cannot be played back"
        )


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
