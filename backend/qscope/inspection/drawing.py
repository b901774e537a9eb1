"""Tensors and states as pictures and histograms that fit in JSON."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from qscope.envs.base import Observation, Picture
from qscope.envs.pictures import draw_frame, draw_image, encode
from qscope.protocol.rest.inspection import Histogram, Sheet, StateView

if TYPE_CHECKING:
    from torch import Tensor

    from qscope.envs.layout import Layout
    from qscope.envs.runner import Runner

MOST_DIMENSIONS = 32
MOST_UNITS = 256  # of a layer's outputs that are sent
BARS = 24
_MOST_TILES = 256
_MOST_PIXELS = 60_000
LONGEST_SIDE = 128
_MOST_FRAMES = 8
_POSE_SIDE = 300
_BLUE, _ORANGE, _CYAN = (0, 114, 230), (230, 120, 0), (0, 235, 255)
_LEVELS = 127
# The strength is in the opacity, so that one picture suits light and dark pages.
_SIGNED = [(*(_BLUE if level < 0 else _ORANGE), 2 * abs(level)) for level in range(-_LEVELS, _LEVELS + 1)]
_GLOW = [(*_CYAN, round(level * 0.85)) for level in range(256)]
_GUTTER = (128, 128, 128, 50)


def as_url(picture: bytes) -> str:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _paint(indices: NDArray[np.uint8], palette: list[tuple[int, int, int, int]]) -> str:
    image, buffer = Image.fromarray(indices), io.BytesIO()
    image.putpalette([part for colour in palette for part in colour], "RGBA")
    image.save(buffer, "PNG", compress_level=1)
    return as_url(buffer.getvalue())


def glow(heat: Tensor) -> str:
    """A translucent overlay, at its strongest where the heat is greatest."""
    shares = (heat / heat.max()).nan_to_num(0, 0, 0).cpu().numpy()
    return _paint((shares * 255).astype(np.uint8), _GLOW)


def as_planes(inputs: Tensor, state_shape: Sequence[int]) -> Tensor:
    """A batch of one state's pixels as [channel, y, x], whether the network takes them so or flat."""
    if inputs.ndim == 4:
        return inputs[0]
    return inputs.view(*state_shape[:3], -1).movedim(3, 1).flatten(0, 1)


def sheet(tensor: Tensor) -> Sheet:
    """Of filters [out, in, y, x], maps [channel, y, x], a matrix, or a vector."""
    values = tensor.detach()
    if values.ndim == 4:
        side = math.isqrt(_MOST_TILES)
        columns = min(values.shape[1], side)
        values = values[: _MOST_TILES // columns, :columns].flatten(0, 1)
    else:
        values = values.reshape(-1, 1, 1) if values.ndim == 1 else values.reshape(-1, *values.shape[-2:])
        columns = 8 if len(values) <= 32 else 16
    values = values[:, :LONGEST_SIDE, :LONGEST_SIDE]
    _, height, width = values.shape
    maps = values[: min(_MOST_TILES, max(1, _MOST_PIXELS // (height * width)))].float().cpu().numpy()
    scale, columns = float(np.abs(maps).max()), min(columns, len(maps))
    # The square root keeps small values visible beside the largest.
    shares = np.nan_to_num(maps / scale) if scale else maps
    levels = np.rint(np.sign(shares) * np.sqrt(np.abs(shares)) * _LEVELS) + _LEVELS
    rows = math.ceil(len(maps) / columns)
    tiles = np.full((rows * columns, height + 1, width + 1), len(_SIGNED), np.uint8)
    tiles[: len(maps), :height, :width] = levels
    page = tiles.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2).reshape(rows * (height + 1), -1)
    picture = _paint(page[:-1, :-1], [*_SIGNED, _GUTTER])
    return Sheet(picture=picture, shape=list(tensor.shape), tiles=len(maps), columns=columns, scale=scale)


def has_positions(layout: Layout) -> bool:
    return 0 < len(layout.axes) <= MOST_DIMENSIONS


def view_state(state: Observation, layout: Layout, *, pose: bool = False) -> StateView:
    """With `pose`, features are shown as the scene that they describe, which ends any episode in progress."""
    if state.ndim > 2:
        frames = state[-_MOST_FRAMES:]
        strip = encode(np.concatenate([draw_image(frame, layout.spec) for frame in frames], 1), lossless=True)
        return StateView(picture=as_url(strip), frames=len(frames), features=None)
    newest, features = state[-1], None
    scene = layout.pose(newest) if pose else None
    picture = draw_frame(newest, layout.spec, layout.feature_names) if scene is None else _reduced(scene)
    if has_positions(layout):
        position = layout.positions(newest[None])[0].tolist()
        features = {axis.name: value for axis, value in zip(layout.axes, position, strict=True)}
    return StateView(picture=as_url(encode(picture)), frames=1, features=features)


def _reduced(picture: Picture) -> Picture:
    image = Image.fromarray(picture)
    return np.asarray(image.reduce(math.ceil(max(image.size) / _POSE_SIDE)))


def histogram(values: NDArray[Any], *, logarithmic: bool = False) -> Histogram:
    """Of the finite values. On a logarithmic scale, any far below the largest fall in the first bar."""
    values = values[np.isfinite(values)].astype(np.float64)
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    if high - low <= 1e-9 * abs(high):
        return Histogram(edges=[low - 0.5, high + 0.5], counts=[len(values)])
    if logarithmic:
        low = max(low, high * 1e-6)
    edges = (np.geomspace if logarithmic else np.linspace)(low, high, BARS + 1)
    counts, _ = np.histogram(values.clip(edges[0], edges[-1]), edges)
    return Histogram(edges=edges.tolist(), counts=counts.tolist(), logarithmic=logarithmic)


def picture_of(runner: Runner) -> bytes:
    return encode(runner.env.render())
