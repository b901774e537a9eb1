import base64
import io

import numpy as np
from PIL import Image

import tests.toys  # noqa: F401  (registers the toy environments)


def result_of(job):
    try:
        while True:
            next(job)
    except StopIteration as finished:
        return finished.value


def opened(url: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def tiles_of(sheet) -> np.ndarray:
    """The numbers that a sheet draws, read back from its colours: [tile, y, x]."""
    red, _, blue, opacity = np.moveaxis(np.asarray(opened(sheet.picture).convert("RGBA"), float), 2, 0)
    values = np.pad(np.sign(red - blue) * (opacity / 254) ** 2 * sheet.scale, (0, 1))
    rows = -(-sheet.tiles // sheet.columns)
    tiles = values.reshape(rows, len(values) // rows, sheet.columns, -1).swapaxes(1, 2)
    return tiles.reshape(-1, *tiles.shape[2:])[: sheet.tiles, :-1, :-1]
