"""TensorBoard's event file: `Event` protocol buffers, each framed by its length and two checksums.

It is written here because the libraries that write it import torch, which the server must not load.
"""

import ctypes
import struct
from functools import reduce

_CASTAGNOLI = 0x82F63B78
_CRC_OF_BYTE = [
    reduce(lambda crc, _: crc >> 1 ^ (_CASTAGNOLI if crc & 1 else 0), range(8), byte) for byte in range(256)
]


def _with_checksum(data: bytes) -> bytes:
    """CRC-32C, rotated and offset as the TFRecord format asks."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc = _CRC_OF_BYTE[(crc ^ byte) & 0xFF] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number: int, value: int | ctypes.c_double | ctypes.c_float | bytes) -> bytes:
    """The low three bits of a field's first byte say how its value is encoded."""
    match value:
        case int():
            return bytes([number << 3]) + _varint(value)
        case bytes():
            return bytes([number << 3 | 2]) + _varint(len(value)) + value
    return bytes([number << 3 | (1 if isinstance(value, ctypes.c_double) else 5)]) + bytes(value)


def _event(wall_time: float, fields: bytes) -> bytes:
    event = _field(1, ctypes.c_double(wall_time)) + fields
    return _with_checksum(struct.pack("<Q", len(event))) + _with_checksum(event)


def first_event(wall_time: float) -> bytes:
    return _event(wall_time, _field(3, b"brain.Event:2"))  # file_version


def scalar_event(wall_time: float, step: int, tag: str, number: float) -> bytes:
    value = _field(1, tag.encode()) + _field(2, ctypes.c_float(number))
    return _event(wall_time, _field(2, step) + _field(5, _field(1, value)))  # a Summary of one Value
