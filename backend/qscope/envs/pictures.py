"""Pictures for the network and for people."""

import io
from collections.abc import Sequence
from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from qscope.config.environment import PixelObservation
from qscope.envs.base import Observation, ObservationSpec, Picture

_MOST_BARS = 32
_GOLDEN_RATIO = 0.618  # steps of this share of the colour wheel keep any number of hues apart
_FONT = ImageFont.load_default(12)
_LARGEST_PNG = 100_000  # pixels; beyond this JPEG encodes several times faster


def picture_spec(observation: PixelObservation) -> ObservationSpec:
    shape = (observation.size, observation.size, *(() if observation.grayscale else (3,)))
    return ObservationSpec(shape, np.uint8, 1 / 255, crop=(observation.crop_top, observation.crop_bottom))


def describe_pixels(observation: PixelObservation) -> str:
    colour = "grey" if observation.grayscale else "colour"
    return f"The screen, resized to {observation.size}×{observation.size}, in {colour}."


def as_rgb(rendered: Any) -> Picture | None:
    """What an environment's `render` gave, as bytes; None if that is no picture. Floats go up to 1 or 255."""
    picture = np.asarray(rendered)
    if picture.ndim not in (2, 3) or picture.dtype.kind not in "buif":
        return None
    if picture.dtype != np.uint8:
        is_fractions = picture.dtype.kind in "bf" and picture.max() <= 1
        picture = np.nan_to_num(picture * (255 if is_fractions else 1)).clip(0, 255).round().astype(np.uint8)
    if picture.ndim == 3 and picture.shape[2] > 4:
        picture = np.moveaxis(picture, 0, 2)
    return picture[..., :3] if picture.shape[2:] in ((3,), (4,)) else np.atleast_3d(picture)[..., [0, 0, 0]]


def draw_image(frame: Observation, spec: ObservationSpec) -> Picture:
    """Grey and RGB photos as they are. In anything else each channel has a hue, and a cell mixes them."""
    image = np.atleast_3d(frame[: spec.picture_shape[0]])
    channels = image.shape[2]
    if channels in (1, 3) and spec.scale == 1 / 255:
        return image if channels == 3 else image[..., [0, 0, 0]]
    hues = np.array(
        [hsv_to_rgb(index * _GOLDEN_RATIO % 1, 0.75 * (channels > 1), 1) for index in range(channels)]
    )
    colours = np.nan_to_num(image.astype(np.float32), posinf=0, neginf=0) @ hues
    colours -= min(0, colours.min())
    return np.asarray(255 * colours / max(colours.max(), 1e-9), np.uint8)


def shrink(picture: Picture, observation: PixelObservation) -> Observation:
    """Average over areas, so that a ball smaller than a new pixel still leaves a trace."""
    image = Image.fromarray(picture[..., 0] if picture.shape[2:] == (1,) else picture)
    mode = "L" if observation.grayscale else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    kept = (0, observation.crop_top * image.height, image.width, (1 - observation.crop_bottom) * image.height)
    return np.asarray(image.resize((observation.size, observation.size), Image.Resampling.BOX, kept))


def draw_frame(frame: Observation, spec: ObservationSpec, names: Sequence[str] = ()) -> Picture:
    """Show what the agent sees, for an environment that cannot render itself."""
    if frame.ndim > 1:
        return draw_image(frame, spec)
    values = np.nan_to_num(frame.astype(np.float64))
    lengths = values / max(1.0, np.abs(values).max())
    if len(values) > _MOST_BARS:
        side = int(np.ceil(np.sqrt(len(values))))
        cells = np.pad(np.abs(lengths) * 255, (0, side * side - len(values)))
        return cells.reshape(side, side, 1).repeat(3, 2).astype(np.uint8)
    width, height = 360, max(240, 14 * len(values))
    image = Image.new("RGB", (width, height), "#14171c")
    pen, row = ImageDraw.Draw(image), height / len(values)
    labels = [
        f"{name} = {category}" if feature.categories else name
        for feature, name in zip(spec.features, names, strict=True)
        for category in range(feature.categories or 1)
    ]
    for index, (label, value, length) in enumerate(zip(labels, values, lengths, strict=True)):
        middle, (left, right) = (index + 0.5) * row, sorted((270, 270 + 82 * length))
        pen.rectangle((left, middle - min(12, row / 3), right, middle + min(12, row / 3)), "#56b4e9")
        pen.text((8, middle), label[:22], "#95a2b6", _FONT, anchor="lm")
        pen.text((182, middle), f"{value:.3g}", "#e6e9ef", _FONT, anchor="rm")
    return np.asarray(image)


def encode(picture: Picture, *, lossless: bool = False) -> bytes:
    buffer, image = io.BytesIO(), Image.fromarray(picture)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if lossless or image.width * image.height <= _LARGEST_PNG:
        image.save(buffer, "PNG", compress_level=1)
    else:
        image.save(buffer, "JPEG", quality=88)
    return buffer.getvalue()
