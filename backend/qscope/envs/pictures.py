"""Pictures for the network and for people."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from qscope.config.run import PixelObservation
from qscope.envs.base import Feature, Observation, ObservationSpec, Picture

_MOST_BARS = 32
_FONT = ImageFont.load_default(12)
_LARGEST_PNG = 100_000  # pixels; beyond this JPEG encodes several times faster


def picture_spec(observation: PixelObservation) -> ObservationSpec:
    shape = (observation.size, observation.size, *(() if observation.grayscale else (3,)))
    return ObservationSpec(shape, np.uint8, 1 / 255, crop=(observation.crop_top, observation.crop_bottom))


def shrink(picture: Picture, observation: PixelObservation) -> Observation:
    """Average over areas, so that a ball smaller than a new pixel still leaves a trace."""
    image = Image.fromarray(picture[..., 0] if picture.shape[2:] == (1,) else picture)
    mode = "L" if observation.grayscale else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    kept = (0, observation.crop_top * image.height, image.width, (1 - observation.crop_bottom) * image.height)
    return np.asarray(image.resize((observation.size, observation.size), Image.Resampling.BOX, kept))


def draw_frame(frame: Observation, features: Sequence[Feature] = (), names: Sequence[str] = ()) -> Picture:
    """Show what the agent sees, for an environment that cannot render itself."""
    if frame.ndim > 1:
        return np.asarray(Image.fromarray(frame).convert("RGB"))
    values = np.nan_to_num(frame.astype(np.float64))
    lengths = values / max(1.0, np.abs(values).max())
    if len(values) > _MOST_BARS:
        side = int(np.ceil(np.sqrt(len(values))))
        cells = np.pad(np.abs(lengths) * 255, (0, side * side - len(values)))
        return draw_frame(cells.reshape(side, side).astype(np.uint8))
    width, height = 360, max(240, 14 * len(values))
    image = Image.new("RGB", (width, height), "#14171c")
    pen, row = ImageDraw.Draw(image), height / len(values)
    labels = [
        f"{name} = {category}" if feature.categories else name
        for feature, name in zip(features, names, strict=True)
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
