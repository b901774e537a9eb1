import io
import json

from PIL import Image


def unpack(frame):
    length = int.from_bytes(frame.data[:4], "big")
    return json.loads(frame.data[4 : 4 + length]), Image.open(io.BytesIO(frame.data[4 + length :]))
