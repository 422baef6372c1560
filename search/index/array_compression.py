"""Compresses an array for the disk. It is expanded again when its file is opened, so kernels never see this.

    the size of an element (u8) | whether elements are deltas (u8) | one Zstandard frame for each byte plane

A byte plane is the first bytes of all elements, or the second bytes, and so on. Each frame follows its size.
"""

import struct
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

_HEAD = struct.Struct("<B?")
_SIZE = struct.Struct("<I")
_SAMPLE = 4096  # elements
_MOSTLY = 0.6
# A short array takes little time to compress and expand, so it gets a higher level, and less gain will do.
_SHORT_BYTES = 2 << 20
_SHORT, _LONG = (3, 0.9), (1, 0.6)  # the level, and the share of its size to which an array must shrink


def compress(array: NDArray[Any]) -> bytes | None:
    """Returns None if the array would hardly shrink."""
    width = array.itemsize
    numbers = np.ascontiguousarray(array).reshape(-1).view(f"<u{width}")
    step = len(numbers) // _SAMPLE + 1
    before, after = numbers[:-1:step], numbers[1::step]
    as_deltas = width > 1 and np.count_nonzero(after > before) > _MOSTLY * len(after)
    if as_deltas:
        numbers = np.ediff1d(numbers, to_begin=numbers[0])
    level, share = _SHORT if array.nbytes <= _SHORT_BYTES else _LONG
    compressor, pieces = zstandard.ZstdCompressor(level), [_HEAD.pack(width, as_deltas)]
    for plane in numbers.view("B").reshape(-1, width).T:
        frame = compressor.compress(np.ascontiguousarray(plane).data)
        pieces += _SIZE.pack(len(frame)), frame
    return b"".join(pieces) if sum(map(len, pieces)) < share * array.nbytes else None


def expand(packed: memoryview, size: int) -> memoryview:
    """The `size` bytes of the array. Raises ValueError if `packed` does not hold them."""
    try:
        (width, as_deltas), at = _HEAD.unpack_from(packed), _HEAD.size
        numbers = np.empty(size // width, f"<u{width}")
        plane = np.empty(len(numbers), "B") if width > 1 else numbers
        decompressor = zstandard.ZstdDecompressor()
        for byte in range(width):
            start, at = at + _SIZE.size, at + _SIZE.size + _SIZE.unpack_from(packed, at)[0]
            if decompressor.stream_reader(packed[start:at]).readinto(plane.data) != len(plane):
                raise ValueError("a byte plane is too short")
            if byte:
                numbers.view("B")[byte::width] = plane
            else:
                numbers[:] = plane
    except (struct.error, ZeroDivisionError, zstandard.ZstdError) as error:
        raise ValueError(error) from error
    if as_deltas:
        np.cumsum(numbers, dtype=numbers.dtype, out=numbers)
    return numbers.view("B").data.toreadonly()
