"""Records seeded play in full, so that the first value that differs can be shown."""

import copy
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, NamedTuple

from envmeter.engine.replay.random_play import Move
from envmeter.engine.replay.values import learned_from, leaves

MOST_MOVES = 400
MOST_BYTES = 64 * 2**20
LONGEST_S = 2.0


class Entry(NamedTuple):
    seed: int
    step: int
    action: str
    values: dict[str, Any]


Trace = list[Entry]


@dataclass(frozen=True)
class Evidence:
    """A place in seeded play, and what is wrong there."""

    seed: int
    step: int
    action: str
    text: str

    def __str__(self) -> str:
        where = f"step {self.step} (action {self.action})" if self.step else "the reset"
        return f"{self.text} at {where} of seed {self.seed}"


def entry(move: Move) -> Entry:
    values = {
        name + path: copy.copy(leaf)
        for name, value in learned_from(move.outcome).items()
        for path, leaf in leaves(value)
    }
    return Entry(move.seed, move.step, short(move.action), values)


def record(moves: Iterable[Move], heartbeat: Callable[[], None], count: int | None = None) -> Trace:
    """Record exactly `count` moves, or else as many as fit the limits on time and memory."""
    trace: Trace = []
    size, deadline = 0, time.perf_counter() + LONGEST_S
    for move in islice(moves, count or MOST_MOVES):
        trace.append(entry(move))
        heartbeat()
        size += sum(getattr(each, "nbytes", 0) for each in trace[-1].values.values())
        if not count and len(trace) > 5 and (size > MOST_BYTES or time.perf_counter() > deadline):
            break
    return trace


def first_difference(one: Trace, other: Trace, *, cast: bool = False) -> Evidence | None:
    """Find where two traces diverge. `cast` allows for the type conversions of a vector."""
    for a, b in zip_longest(one, other):
        if a is None or b is None:
            longer = a or b
            return Evidence(longer.seed, longer.step, longer.action, "only one of them goes on")
        for path in a.values | b.values:
            if text := _difference(path, a.values.get(path), b.values.get(path), cast):
                return Evidence(a.seed, a.step, a.action, text)
    return None


def non_finite(values: dict[str, Any]) -> str | None:
    for path, leaf in values.items():
        if isinstance(leaf, float) and not math.isfinite(leaf):
            return f"{path} is {leaf}"
        real = getattr(getattr(leaf, "dtype", None), "kind", "") == "f"
        if real and (index := _first((leaf != leaf) | (abs(leaf) == math.inf))) is not None:
            return f"{path}{list(index) or ''} is {leaf[index]}"
    return None


def why_outside(space: Any, value: Any, path: str = "observation") -> str:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, dict) and isinstance(value, dict) and parts.keys() != value.keys():
        return f"{path} has the keys {list(value)}, and its space {list(parts)},"
    if parts is not None and isinstance(value, dict | tuple | list) and len(parts) == len(value):
        for key in parts if isinstance(parts, dict) else range(len(parts)):
            if not parts[key].contains(value[key]):
                return why_outside(parts[key], value[key], f"{path}[{key!r}]")
    if hasattr(space, "low") and hasattr(value, "dtype"):
        if value.shape != tuple(space.shape):
            return f"{path} has the shape {value.shape}, and its space {tuple(space.shape)}"
        if (index := _first(~((value >= space.low) & (value <= space.high)))) is not None:
            bounds = (space.low, space.high)
            low, high = (each[index] if getattr(each, "ndim", 0) else each for each in bounds)
            return f"{path}{list(index) or ''} is {value[index]:g}, outside [{low:g}, {high:g}],"
        return f"{path} is {value.dtype}, and its space {space.dtype},"
    return f"{path} is {short(value)}, which {short(space)} does not hold,"


def short(value: Any) -> str:
    text = " ".join(repr(value.tolist() if hasattr(value, "tolist") else value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def _difference(path: str, a: Any, b: Any, cast: bool) -> str | None:
    if not (hasattr(a, "dtype") or hasattr(b, "dtype")):
        return None if a == b or (a != a and b != b) else f"{path} is {short(a)} against {short(b)}"
    import numpy as np

    a, b = np.asarray(a), np.asarray(b)
    if a.shape != b.shape:
        return f"{path} has the shape {a.shape} against {b.shape}"
    if cast and a.dtype.kind == b.dtype.kind:
        a = a.astype(b.dtype)
    if (index := _first((a != b) & ~((a != a) & (b != b)))) is None:
        return None
    return f"{path}{list(index) or ''} is {a[index]!s} against {b[index]!s}"


def _first(flags: Any) -> tuple[int, ...] | None:
    import numpy as np

    return tuple(map(int, np.argwhere(flags)[0])) if np.any(flags) else None
