"""Packs matrices as text, and narrows them to block means."""

import base64
import binascii
import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from envmeter.engine.equivalence.results import Matrix

Floats = NDArray[np.float64]
MOST_VALUES = 2**25
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def pack(values: Floats) -> Matrix:
    """Pack column by column, in which order neighbours are alike and compress best."""
    data = zlib.compress(values.astype("<f8").tobytes(order="F"), level=1)
    return Matrix(len(values), values.shape[1], base64.b64encode(data).decode())


def unpack(matrix: Matrix) -> Floats:
    """Raise `ValueError` if the data does not fit the shape."""
    count = matrix.rows * matrix.columns
    if not 0 <= count <= MOST_VALUES:
        raise ValueError(f"a matrix has over {MOST_VALUES:,} values")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(matrix.data), 8 * count + 1)
    except (binascii.Error, zlib.error) as error:
        raise ValueError(f"a matrix cannot be unpacked: {error}") from None
    return np.frombuffer(data, "<f8").reshape((matrix.rows, matrix.columns), order="F")


def block_means(values: Floats, width: int) -> Floats:
    """Narrow the last axis to `width`. The weights all differ, so a swap changes the mean too."""
    if (size := values.shape[-1]) <= width:
        return values
    weights, starts, totals = _blocks(size, width)
    with np.errstate(invalid="ignore", over="ignore"):
        means: Floats = np.add.reduceat(values * weights, starts, axis=-1) / totals
    return means


def halved(values: Floats) -> Floats:
    return block_means(values, (values.shape[-1] + 1) // 2)


def widened(values: Floats, width: int) -> Floats:
    return np.pad(values, ((0, 0), (0, width - values.shape[1])))


@lru_cache(maxsize=64)
def _blocks(size: int, width: int) -> tuple[Floats, NDArray[np.int64], Floats]:
    weights = 1 + (np.arange(size) * _GOLDEN_RATIO) % 1
    starts = np.arange(width) * size // width
    return weights, starts, np.add.reduceat(weights, starts)
