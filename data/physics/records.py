"""The container format of tables.bin, which physics/table_reader.hpp reads.

A record is a little-endian 32-bit byte count followed by that many bytes: text, float32 numbers or
further records.
"""

import struct

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

MAX_ATOMIC_NUMBER = 98


def record(*parts: bytes) -> bytes:
    body = b"".join(parts)
    return struct.pack("<I", len(body)) + body


def numbers(values: ArrayLike) -> bytes:
    array = np.asarray(values, dtype="<f4")
    if not np.isfinite(array).all():
        raise ValueError("a table holds a value that is not finite")
    return record(array.tobytes())


def text(value: str) -> bytes:
    return record(value.encode())
