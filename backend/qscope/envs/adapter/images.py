"""An environment's own pictures and grids as [height, width, channels], with nothing thrown away."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from qscope.config.environment import ImageObservation
from qscope.envs.adapter.flat import FlatObserver
from qscope.envs.adapter.parts import Part
from qscope.envs.base import Observation, ObservationSpec, Picture
from qscope.errors import refuse

_SMALLEST_SIDE = 3
_SMALLEST_FLOAT_SIDE = 16  # a smaller matrix of floats is a table of features, such as one row a vehicle


def is_photo(space: Space[Any]) -> bool:
    """Grey or RGB bytes, with any channels first or last."""
    if not (isinstance(space, spaces.Box) and space.dtype == np.uint8 and space.high.max() == 255):
        return False
    return len(space.shape) == 2 or (
        len(space.shape) == 3 and bool({space.shape[0], space.shape[2]} & {1, 3})
    )


def as_picture(image: Any) -> Picture:
    picture: Picture = np.asarray(image, np.uint8)
    return picture if picture.ndim == 2 or picture.shape[2] in (1, 3) else np.moveaxis(picture, 0, 2)


def channels_last(array: NDArray[Any]) -> NDArray[Any]:
    """Two equal sides are the picture's; failing that, channels are the shorter end. A stack joins them."""
    if array.ndim == 2:
        return array[..., None]
    if array.ndim > 3:
        return np.concatenate([channels_last(each) for each in array], 2)
    first, middle, last = array.shape
    is_first = first != middle and (first < last or (middle == last > 4))
    return np.moveaxis(array, 0, 2) if is_first else array


def image_shape(space: Space[Any]) -> tuple[int, ...] | None:
    if not isinstance(space, spaces.Box | spaces.MultiBinary) or len(space.shape) < 2:
        return None
    return channels_last(np.empty(space.shape, bool)).shape


def bounds_of(space: Space[Any]) -> tuple[float, float]:
    return (float(space.low.min()), float(space.high.max())) if isinstance(space, spaces.Box) else (0, 1)


def looks_like_an_image(space: Space[Any]) -> bool:
    if not (shape := image_shape(space)):
        return False
    if len(space.shape or ()) == 2 and np.dtype(space.dtype).kind == "f":
        return min(shape[:2]) >= _SMALLEST_FLOAT_SIDE and bounds_of(space) in ((0, 1), (-1, 1), (0, 255))
    return min(shape[:2]) >= _SMALLEST_SIDE


def image_parts(parts: Sequence[Part]) -> list[Part]:
    """The largest image, and any others of its size, which become further channels."""
    images = [part for part in parts if looks_like_an_image(part.space)]
    sides = {part.path: shape[:2] for part in images or parts if (shape := image_shape(part.space))}
    largest = max(sides.values(), key=math.prod, default=None)
    return [part for part in parts if largest and sides.get(part.path) == largest]


class ImageObserver:
    feature_names: Sequence[str] = ()

    def __init__(self, parts: Sequence[Part], config: ImageObservation) -> None:
        self._config, self._images = config, image_parts(parts)
        if not self._images:
            raise refuse(
                "observation.kind", "the observation holds no image; use state, or pixels for the screen"
            )
        others = [part for part in parts if part.path not in [image.path for image in self._images]]
        self._vector = FlatObserver(others) if others else None
        kinds = {np.dtype(part.space.dtype) for part in self._images}
        if config.codes and (config.shrink > 1 or any(kind.kind == "f" for kind in kinds)):
            raise refuse("observation.codes", "needs a grid of whole numbers that is not shrunk")

        # Each image is divided by its largest declared size: as bytes by the network, and as floats here.
        sizes = [max(map(abs, bounds_of(part.space))) for part in self._images]
        is_bytes = kinds <= {np.dtype(np.uint8), np.dtype(bool), np.dtype(np.int8)} and len(set(sizes)) == 1
        is_bytes &= min(bounds_of(part.space)[0] for part in self._images) >= 0
        is_bytes &= config.shrink == 1 or sizes[0] == 255  # the mean of a few 0s and 1s is no whole number
        self._dtype = np.uint8 if is_bytes or config.codes else np.float32
        self._divisors = [size if 0 < size <= 2**16 and self._dtype is np.float32 else 1 for size in sizes]
        scale = 1 / (sizes[0] or 1) if is_bytes and not config.codes else 1.0

        self.image_scale = scale / self._divisors[0]  # from the first image's values to the network's

        self._shape = height, width, channels = self._picture(
            [np.zeros(part.space.shape or ()) for part in self._images]
        ).shape
        row_bytes = width * channels * np.dtype(self._dtype).itemsize
        vector = self._vector.spec if self._vector else None
        rows = math.ceil(4 * vector.shape[0] / row_bytes) if vector else 0
        self.spec = ObservationSpec(
            (height + rows, width, channels), self._dtype, scale, vector=vector, vector_rows=rows
        )

    def _picture(self, images: list[NDArray[Any]]) -> NDArray[Any]:
        scaled = (image if by == 1 else image / by for image, by in zip(images, self._divisors, strict=True))
        picture: NDArray[Any] = np.concatenate(list(map(channels_last, scaled)), 2)
        if codes := self._config.codes:
            planes: NDArray[Any] = (picture[..., None] == np.arange(codes)).astype(np.uint8)
            planes[..., -1] = (picture.astype(np.int64) - codes + 2).clip(0, 255)
            return planes.reshape(*picture.shape[:2], -1)
        if (by := self._config.shrink) > 1:
            picture = np.pad(picture, [(0, -side % by) for side in picture.shape[:2]] + [(0, 0)], "edge")
            height, width, channels = picture.shape
            picture = picture.reshape(height // by, by, width // by, by, channels).mean((1, 3), np.float32)
            picture = picture.round() if self._dtype is np.uint8 else picture
        return picture

    def __call__(self, observation: Any) -> Observation:
        picture = self._picture(
            [np.reshape(part.of(observation), part.space.shape or ()) for part in self._images]
        )
        if not self._vector:
            return np.ascontiguousarray(picture, self._dtype)
        frame = np.zeros(self.spec.shape, self._dtype)
        frame[: len(picture)] = picture
        vector = self._vector(observation).astype(np.float32).view(self._dtype)
        frame[len(picture) :].reshape(-1)[: len(vector)] = vector
        return frame

    def describe(self) -> str:
        (height, width, channels), config = self._shape, self._config
        channels //= config.codes or 1
        text = f"a {height}×{width} {'picture' if self.spec.scale == 1 / 255 else 'grid'}"
        text += f" with {channels} channel{'s' * (channels > 1)}"
        text += f" of codes, each as {config.codes} one-hot planes" if config.codes else ""
        text += f", shrunk {config.shrink} times" if config.shrink > 1 else ""
        if self._images[0].path:
            text += f" (from {', '.join(f'`{part.name}`' for part in self._images)})"
        return text + (f", joined with {self._vector.describe()}" if self._vector else "")
