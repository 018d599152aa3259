"""Random actions that are the same in every library and in every version of it.

A space's own `sample` promises neither. Python promises the sequence of `random.random()`.
"""

import math
import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from envmeter.model import Json

Draw = Callable[[], float]
Sampler = Callable[[Draw], Any]
HOLDS = (0.0, 0.0, 0.8, 0.95)
"""The chances that an episode repeats its last action. Held actions reach walls and goals."""


def describe(space: Any) -> Json:
    """Describe a space in terms that all libraries share, or return None for an unknown kind."""
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping | tuple | list):
        keys = sorted(parts) if isinstance(parts, Mapping) else range(len(parts))
        inner = {str(key): describe(parts[key]) for key in keys}
        return None if None in inner.values() else inner
    if (bounds := bounds_of(space)) is None:
        return None
    low, high = (_bound_text(bound) for bound in bounds[:2])
    kind = "integers" if bounds[2] else "reals"
    return f"{bounds[0].size} {kind} from {low} to {high}".removeprefix("1 ")


class RandomActions:
    """Draws from a space that `describe` knows."""

    def __init__(self, space: Any) -> None:
        self._sample = _sampler(space)
        self._first = int(getattr(space, "start", 0)) if _is_discrete(space) else None

    def can_follow_masks(self) -> bool:
        return self._first is not None

    def seed(self, seed: int) -> None:
        self._draw = random.Random(seed).random
        self._hold = HOLDS[int(self._draw() * len(HOLDS))]
        self._last = None

    def any(self) -> Any:
        if self._draw() >= self._hold or self._last is None:
            self._last = self._sample(self._draw)
        return self._last

    def legal(self, mask: Any) -> Any:
        allowed = np.flatnonzero(np.asarray(mask))
        if not len(allowed):
            raise ValueError("the action mask allows no action, yet the episode has not ended")
        return allowed[int(self._draw() * len(allowed))] + (self._first or 0)


def _sampler(space: Any) -> Sampler:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, Mapping):
        named = {key: _sampler(parts[key]) for key in sorted(parts)}
        return lambda draw: {key: sample(draw) for key, sample in named.items()}
    if isinstance(parts, tuple | list):
        listed = list(map(_sampler, parts))
        return lambda draw: tuple(sample(draw) for sample in listed)
    bounds = bounds_of(space)
    assert bounds is not None
    low, high, integers = bounds
    low = np.where(np.isfinite(low), low, np.minimum(high - 2, -1))
    span = np.where(np.isfinite(high), high, np.maximum(low + 2, 1)) - low + integers
    dtype = np.dtype(getattr(space, "dtype", None) or np.int64)
    if _is_discrete(space):
        first, count = int(low), int(span)
        return lambda draw: dtype.type(first + int(draw() * count))

    def sample(draw: Draw) -> Any:
        drawn = low + span * np.reshape([draw() for _ in range(low.size)], low.shape)
        # Round to float32, so that a float64 space gets the very same numbers.
        return (np.floor(drawn) if integers else drawn.astype(np.float32)).astype(dtype)

    return sample


def _is_discrete(space: Any) -> bool:
    return hasattr(space, "n") and getattr(space, "shape", ()) in ((), None)


def bounds_of(space: Any) -> tuple[Any, Any, bool] | None:
    """Return the least and the greatest action, and whether they are integers."""
    start = getattr(space, "start", 0)
    if _is_discrete(space):
        low, high, integers = start, start + space.n - 1, True
    elif hasattr(space, "nvec"):
        low, high, integers = start, start + space.nvec - 1, True
    elif hasattr(space, "n"):
        low, high, integers = 0, 1, True
    elif hasattr(space, "low") and hasattr(space, "dtype"):
        low, high, integers = space.low, space.high, np.dtype(space.dtype).kind in "biu"
    else:
        return None
    precision, shape = np.float64 if integers else np.float32, getattr(space, "shape", ()) or ()
    with np.errstate(over="ignore"):
        low, high = (np.broadcast_to(np.asarray(bound, precision), shape) for bound in (low, high))
    return low.astype(np.float64), high.astype(np.float64), integers


def _bound_text(bound: Any) -> str:
    texts = [
        f"{bound:.6g}" if math.isfinite(bound) else str(bound) for bound in bound.ravel() + 0.0
    ]
    return texts[0] if len(set(texts)) == 1 else f"[{', '.join(texts)}]"
