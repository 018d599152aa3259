"""The episodes of one side as a table of statistics, whether just played or stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from envmeter.engine.equivalence import layouts, matrices
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import Layout, Summaries
from envmeter.model.coverage import Coverage


class Statistic(NamedTuple):
    field: str
    name: str
    element: int | None
    """None if the field is a single number."""


class Moments(NamedTuple):
    """The moments of a sample. Each array has an entry for each statistic."""

    mean: Floats
    variance: Floats
    deviation: Floats
    """The mean absolute deviation."""
    variance_of_squares: Floats
    """The variance of the squared deviations."""

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        centred = values - (mean := values.mean(axis=0))
        squares = centred**2
        return cls(mean, squares.mean(axis=0), np.abs(centred).mean(axis=0), squares.var(axis=0))


@dataclass
class Sample:
    parts: list[Summaries] = field(default_factory=list)
    stored: Moments | None = None
    """The moments of all `stored_episodes` of a golden file, which keeps only its first rows."""
    stored_episodes: int = 0

    @property
    def rows(self) -> int:
        return sum(len(part.steps) for part in self.parts)

    @property
    def episodes(self) -> int:
        return self.stored_episodes or self.rows

    @property
    def statistics(self) -> list[Statistic]:
        return list(
            dict.fromkeys(statistic for part in self.parts for statistic in _statistics(part))
        )

    @property
    def opaque(self) -> list[str]:
        return [name for part in self.parts for name in part.opaque]

    def field_layouts(self) -> dict[str, Layout]:
        return layouts.merged(part.layouts for part in self.parts)

    def coverage(self, episodes: int) -> Coverage:
        """Count the steps, endings and non-zero rewards in the first `episodes` episodes."""
        steps, ended, rewarded = (
            [value for part in self.parts for value in getattr(part, name)][:episodes]
            for name in ("steps", "ended", "paid")
        )
        return Coverage(sum(steps), sum(ended), sum(rewarded), len(ended) - sum(ended))

    def joined(self) -> Summaries:
        """Return all its parts as one."""
        widths: dict[tuple[str, ...], int] = {}
        for part in self.parts:
            for block, width in zip(map(tuple, part.blocks), part.widths, strict=True):
                widths[block] = max(width, widths.get(block, 0))
        steps, ended, rewarded = (
            [value for part in self.parts for value in getattr(part, name)]
            for name in ("steps", "ended", "paid")
        )
        blocks, opaque = list(map(list, widths)), list(dict.fromkeys(self.opaque))
        table = self.values(_statistics_of(blocks, list(widths.values())))
        return Summaries(
            blocks,
            list(widths.values()),
            matrices.pack(table),
            steps,
            ended,
            rewarded,
            opaque,
            self.field_layouts(),
        )

    def values(self, wanted: Sequence[Statistic]) -> Floats:
        """Return a row for each episode. A statistic that an episode lacks is 0."""
        tables = (
            _select_columns(matrices.unpack(p.values), _statistics(p), wanted) for p in self.parts
        )
        return np.vstack(list(tables))

    def stored_moments(self, wanted: Sequence[Statistic]) -> Moments | None:
        return self.stored and Moments(
            *_select_columns(np.array(self.stored), self.statistics, wanted)
        )


def _statistics(part: Summaries) -> list[Statistic]:
    return _statistics_of(part.blocks, part.widths)


def _statistics_of(blocks: list[list[str]], widths: list[int]) -> list[Statistic]:
    return [
        Statistic(name, statistic, element if width > 1 else None)
        for (name, statistic), width in zip(blocks, widths, strict=True)
        for element in range(width)
    ]


def _select_columns(
    values: Floats, present: Sequence[Statistic], wanted: Sequence[Statistic]
) -> Floats:
    """Rearrange columns from the `present` statistics to the `wanted` ones, filling with 0."""
    place = {statistic: index for index, statistic in enumerate(wanted)}
    table = np.zeros((len(values), len(wanted)))
    # A field that had one element in these episodes may have more in others.
    first = [
        place.get(statistic, place.get(statistic._replace(element=0))) for statistic in present
    ]
    table[:, np.array(first, dtype=np.intp)] = values
    return table
