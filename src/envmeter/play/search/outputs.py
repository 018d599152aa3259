"""Turns a small policy's outputs into an action of any usual space."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

from envmeter.adapters.base.actions import is_discrete
from envmeter.adapters.base.tensors import to_host
from envmeter.errors import Unsupported

MOST_OUTPUTS = 5000
GRID = 1024.0
"""A range has so many levels on each side of its middle."""


@dataclass(frozen=True)
class Output:
    """One array or number inside an action. Each of its values lies from `low` to `high`."""

    path: tuple[str | int, ...]
    """Texts are keys of a dict, and numbers are places in a tuple."""
    kind: Literal["choice", "range"]
    shape: tuple[int, ...]
    dtype: str
    low: list[float]
    high: list[float]

    @property
    def widths(self) -> list[int]:
        """The outputs of each value: one for a range, and one for each option of a choice."""
        bounds = zip(self.low, self.high, strict=True)
        return [1 if self.kind == "range" else int(high - low) + 1 for low, high in bounds]

    @property
    def names(self) -> list[str]:
        name = "action" + "".join(f"[{step!r}]" for step in self.path)
        return [f"{name}[{at}]" if self.shape else name for at in range(len(self.low))]


def outputs_of(space: Any) -> list[Output]:
    outputs = list(_outputs(space, ()))
    if not 0 < count(outputs) <= MOST_OUTPUTS:
        raise Unsupported(f"a search takes actions of 1 to {MOST_OUTPUTS:,} values and options")
    return outputs


def count(outputs: list[Output]) -> int:
    return sum(sum(output.widths) for output in outputs)


def _outputs(space: Any, path: tuple[str | int, ...]) -> Iterator[Output]:
    import numpy as np

    def listed(values: Any) -> list[float]:
        return list(map(float, np.broadcast_to(values, space.shape).ravel()))

    parts, start = getattr(space, "spaces", None), getattr(space, "start", 0)
    if isinstance(parts, Mapping | tuple | list):
        for key in parts if isinstance(parts, Mapping) else range(len(parts)):
            yield from _outputs(parts[key], (*path, key))
    elif is_discrete(space):
        yield Output(path, "choice", (), "int64", [float(start)], [float(start + space.n - 1)])
    elif hasattr(space, "nvec") or hasattr(space, "n"):
        last = start + getattr(space, "nvec", 2) - 1
        yield Output(path, "choice", space.shape, str(space.dtype), listed(start), listed(last))
    elif hasattr(space, "low"):  # A side without a bound gets one 2 from the other, or 1 from zero.
        low, high = (np.where(np.abs(side) < 1e6, side, np.nan) for side in (space.low, space.high))
        low = np.where(np.isnan(low), np.nan_to_num(high - 2, nan=-1), low)
        high = np.where(np.isnan(high), low + 2, high)
        yield Output(path, "range", space.shape, str(space.dtype), listed(low), listed(high))
    else:
        raise Unsupported("a search needs a space of actions that are numbers or choices")


class Decoder:
    def __init__(self, outputs: list[Output]) -> None:
        import numpy as np

        self._numpy, self._outputs = np, outputs
        self._edges = [0, *accumulate(sum(output.widths) for output in outputs)]
        self._lows = [np.array(output.low) for output in outputs]
        self._middles = [np.add(output.high, output.low) / 2 for output in outputs]
        self._notches = [np.subtract(output.high, output.low) / (2 * GRID) for output in outputs]

    def __call__(self, scores: Any, mask: Any = None) -> Any:
        """Take the legal option with the highest score, or scale [-1, 1] to a range."""
        if len(self._outputs) == 1 and not self._outputs[0].path:
            return self._value(0, scores, mask)
        values = {
            output.path: self._value(at, scores[first:last], _part_of(mask, output.path))
            for at, (output, first, last) in enumerate(
                zip(self._outputs, self._edges, self._edges[1:], strict=False)
            )
        }
        return _nested(values)

    def _value(self, at: int, scores: Any, mask: Any) -> Any:
        np, output = self._numpy, self._outputs[at]
        if output.kind == "range":
            # fmax turns NaN into a legal value, and the grid hides how a CPU rounds its sums.
            level = np.rint(np.minimum(np.fmax(scores * GRID, -GRID), GRID))
            value = self._middles[at] + self._notches[at] * level
            value = value if output.dtype.startswith("float") else value.round()
            return value.astype(output.dtype).reshape(output.shape)
        if mask is not None:
            flags = np.hstack(mask) if isinstance(mask, tuple) else np.ravel(to_host(mask))
            scores = np.where(flags, scores, -math.inf) if flags.size == scores.size else scores
        if not output.shape:
            return int(scores.argmax()) + int(output.low[0])
        best = [part.argmax() for part in np.split(scores, np.cumsum(output.widths)[:-1])]
        return (self._lows[at] + best).astype(output.dtype).reshape(output.shape)


def _part_of(mask: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        if mask is not None:
            mask = mask.get(step) if isinstance(mask, Mapping) else mask[step]
    return mask


def _nested(values: dict[tuple[str | int, ...], Any]) -> Any:
    if () in values:
        return values[()]
    parts = {
        key: _nested({path[1:]: value for path, value in values.items() if path[0] == key})
        for key in dict.fromkeys(path[0] for path in values)
    }
    return parts if isinstance(next(iter(parts)), str) else tuple(parts.values())
