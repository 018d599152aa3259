"""Look-alikes of Gymnasium's action spaces, for libraries that are installed without it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Discrete:
    n: int
    shape: tuple[int, ...] = ()


@dataclass(frozen=True)
class Box:
    low: Any
    high: Any
    shape: tuple[int, ...]
    dtype: Any


def box(low: Any, high: Any, shape: tuple[int, ...], dtype: Any) -> Box:
    import numpy as np

    low, high = (np.broadcast_to(np.asarray(bound, dtype), shape) for bound in (low, high))
    return Box(low, high, tuple(shape), np.dtype(dtype))
