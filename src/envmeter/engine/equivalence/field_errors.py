"""Compares one field of two recordings, over all the timesteps that both played."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from envmeter.engine.equivalence import matrices
from envmeter.engine.equivalence.episode_data import WIDTH
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import TERMINATED, TRUNCATED, Tolerance, Track
from envmeter.engine.equivalence.tracks import NOT_KNOWN
from envmeter.model import Json

_MEAN_ROUNDING = 1e-12
"""The block means of equal arrays can differ by this much between machines."""


class SharedRows(NamedTuple):
    """The rows of each side's tracks, in step with each other."""

    base: NDArray[np.int64]
    new: NDArray[np.int64]


class _Rows(NamedTuple):
    sizes: Floats
    values: Floats
    held: NDArray[np.bool_]
    """False for the timesteps that a golden file left out."""
    largest: int

    @property
    def narrowed(self) -> bool:
        """Whether a golden file has fewer columns than a live recording would."""
        return int(self.values.shape[1]) < min(self.largest, WIDTH)


class FieldErrors:
    """The differences between the two sides in one field.

    `held`, `known`, `inexact`, `beyond` and `error` have an entry for each reset and step.
    """

    def __init__(
        self,
        name: str,
        base: Track | None,
        new: Track | None,
        timesteps: SharedRows,
        tolerance: Tolerance,
    ) -> None:
        self.name, self._tracks = name, (base, new)
        present = [track for track in self._tracks if track]
        self._a, self._b = a, b = _aligned(_rows(base, timesteps.base), _rows(new, timesteps.new))
        self._kinds = {track.kind for track in present}
        self.reduced = max(a.largest, b.largest) > a.values.shape[1]
        self.held = a.held & b.held
        self.known = self.held & (a.sizes != NOT_KNOWN) & (b.sizes != NOT_KNOWN)

        with np.errstate(invalid="ignore", over="ignore"):
            equal = (a.values == b.values) | (np.isnan(a.values) & np.isnan(b.values))
            errors = np.where(equal, 0.0, np.abs(a.values - b.values))
        errors[np.isnan(errors)] = math.inf
        peak = max(track.peak for track in present)
        floor = _MEAN_ROUNDING * peak if self.reduced else 0.0
        allowed: Floats | float = floor
        if "real" in self._kinds and "text" not in self._kinds:
            size = peak if self.reduced else np.nan_to_num(np.abs(a.values), posinf=0)
            allowed = floor + tolerance.atol + tolerance.rtol * size
        self._excess = errors - allowed
        resized = a.sizes != b.sizes
        self.error = np.where(self.known & ~resized, errors.max(axis=1, initial=0.0), 0.0)
        self.inexact = self.known & (resized | (self.error > floor))
        self.beyond = self.known & (resized | (self._excess > 0).any(axis=1))

    def other_structure(self, is_step: NDArray[np.bool_]) -> str | None:
        """Describe how the field differs throughout, in shape, kind or presence, if it does."""
        base, new = self._tracks
        if base is None or new is None:
            rows, side = (self._a, "base") if base else (self._b, "new")
            always = (rows.sizes[is_step & rows.held] != 0).all() and is_step.any()
            return f"only the {side} side has {self.name}" if always else None
        if len(self._kinds) > 1 and "text" in self._kinds:
            return f"{self.name} is text on one side only"
        if len(base.shapes) == len(new.shapes) == 1 and base.shapes != new.shapes:
            return f"{self.name} has the shape {base.shapes[0]} against {new.shapes[0]}"
        return None

    def evidence(self, timestep: int) -> str:
        """Describe how the field differs at one timestep."""
        sizes = int(self._a.sizes[timestep]), int(self._b.sizes[timestep])
        if 0 in sizes:
            return f"only the {'base' if sizes[0] else 'new'} side has {self.name}"
        if "text" in self._kinds:
            return f"the text of {self.name} differs"
        if sizes[0] != sizes[1]:
            return f"{self.name} has {sizes[0]:,} values against {sizes[1]:,}"
        column = int(self._excess[timestep].argmax())
        a, b = self._a.values[timestep, column], self._b.values[timestep, column]
        if self.name in (TERMINATED, TRUNCATED):
            return f"{self.name} is {bool(a)} against {bool(b)}"
        digits = next((n for n in range(4, 17) if f"{a:.{n}g}" != f"{b:.{n}g}"), 17)
        values = f"{a:.{digits}g} against {b:.{digits}g}"
        if self.reduced:
            first, end = (n * sizes[0] // self._a.values.shape[1] for n in (column, column + 1))
            return f"{self.name}, flattened, averages {values} over [{first}:{end}]"
        return f"{self.name}{f'[{column}]' if sizes[0] > 1 else ''} is {values}"

    def real_columns(self, rows: list[int]) -> Iterator[tuple[Floats, Floats]]:
        """Yield each real-valued element's values on both sides, at those rows that both hold."""
        rows = [row for row in rows if self.known[row] and self._a.sizes[row] == self._b.sizes[row]]
        if self._kinds == {"real"} and rows:
            yield from zip(self._a.values[rows].T, self._b.values[rows].T, strict=True)

    def largest(self, timesteps: NDArray[np.intp]) -> float | None:
        error = float(self.error[timesteps].max())
        return error if "text" not in self._kinds and 0 < error < math.inf else None

    def plain_values(self, timesteps: slice) -> list[Json] | None:
        """Return the base side's values, as they would be typed, if it holds them whole."""
        if self.reduced or "text" in self._kinds or not self._a.held[timesteps].all():
            return None
        number = int if self._kinds == {"integer"} else lambda value: float(str(np.float32(value)))
        rows = [[number(value) for value in row] for row in self._a.values[timesteps]]
        is_discrete = self._kinds == {"integer"} and self._a.largest == 1
        return [row[0] for row in rows] if is_discrete else rows


def _rows(track: Track | None, timesteps: NDArray[np.int64]) -> _Rows:
    if track is None:
        return _Rows(
            np.zeros(len(timesteps)),
            np.zeros((len(timesteps), 0)),
            np.ones(len(timesteps), bool),
            0,
        )
    sizes, values = matrices.unpack(track.sizes)[:, 0], matrices.unpack(track.values)
    held = timesteps < len(values)
    rows = np.where(held, timesteps, 0)
    return _Rows(sizes[rows], values[rows], held, int(sizes.max()))


def _aligned(a: _Rows, b: _Rows) -> tuple[_Rows, _Rows]:
    """Give both sides as many columns: halved as a golden file's were, or padded with zeros."""

    def like(wide: _Rows, narrow: _Rows) -> _Rows:
        values = wide.values
        while narrow.narrowed and values.shape[1] > narrow.values.shape[1]:
            values = matrices.halved(values)
        return wide._replace(values=values)

    a, b = like(a, b), like(b, a)
    width = max(a.values.shape[1], b.values.shape[1])
    a, b = (rows._replace(values=matrices.widened(rows.values, width)) for rows in (a, b))
    return a, b
