"""Compares two sides' episodes in distribution, statistic by statistic.

Episodes with the same number had the same seed and actions, so they are compared in pairs. That
costs nothing if the sides draw other random numbers, and shows a tiny change if they draw the same.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from envmeter.engine.equivalence import layouts, summaries
from envmeter.engine.equivalence.episode_data import is_part_of
from envmeter.engine.equivalence.matrices import Floats
from envmeter.engine.equivalence.results import (
    OBSERVATION,
    REWARD,
    TERMINATED,
    TRUNCATED,
    Difference,
    Layout,
    Tolerance,
)
from envmeter.engine.equivalence.sample import Moments, Sample, Statistic
from envmeter.engine.equivalence.summaries import FIRST, LAST, LENGTH, TOTAL

FALSE_ALARMS = 0.0002
"""The chance that one comparison calls equal distributions different. A run makes about ten."""
INTERVAL_Z = NormalDist().inv_cdf(0.99)
LEAST_EPISODES = 30
"""With fewer episodes, no interval is trusted to show that the sides are alike."""
ACCUMULATED_ROUNDING = 10
"""A shift has to pass the tolerances this many times, since an episode adds errors up."""
COUPLED = 0.1
"""Pairs whose difference has this share of its usual variance drew the same random numbers."""

_PHRASES = {
    summaries.FIRST: "{}'s first value",
    summaries.LAST: "{}'s last value",
    summaries.MEAN: "{}",
    summaries.DEVIATION: "the standard deviation of {} within an episode",
    summaries.TOTAL: "an episode's total {}",
    summaries.CHANGE: "the change of {} in a step",
    summaries.STILL: "the share of steps that leave {} as it was",
    summaries.RESPONSE: "the covariance of the action with {}",
    summaries.WITH_REWARD: "the covariance of the reward with {}",
    summaries.NON_FINITE: "the share of episodes in which {} is not finite",
}


@dataclass(frozen=True)
class Shift:
    """How one statistic's mean over episodes differs between the sides."""

    statistic: Statistic
    of_variance: bool
    base: float
    new: float
    half_interval: float
    margin: float
    spread: float
    evidence: float
    """The shift's z-score divided by the critical value. Above 1, it is significant."""
    coupled: bool
    base_layout: Layout | None = None
    new_layout: Layout | None = None

    @property
    def size(self) -> float:
        return abs(self.new - self.base)

    @property
    def shown(self) -> bool:
        """Whether the shift is statistically significant."""
        return self.evidence > 1

    @property
    def inside(self) -> bool:
        """Whether the whole interval lies within the equivalence margin."""
        return self.size + self.half_interval <= self.margin

    @property
    def decisive(self) -> bool:
        """Whether the shift is significant, and either beyond the margin or in coupled pairs."""
        return self.shown and (self.coupled or self.size > self.margin)

    @property
    def reach(self) -> float:
        """The far end of its interval, as a share of the spread between episodes."""
        return (self.size + self.half_interval) / self.spread if self.spread else 0.0

    def __str__(self) -> str:
        digits = next((n for n in range(3, 9) if f"{self.base:.{n}g}" != f"{self.new:.{n}g}"), 3)
        means = f"{self.base:.{digits}g} against {self.new:.{digits}g}"
        return f"{self.subject} {'has the variance' if self.of_variance else 'averages'} {means}"

    @property
    def subject(self) -> str:
        name, statistic, element = self.statistic
        if name == LENGTH:
            return "an episode's length"
        if name in (TERMINATED, TRUNCATED):
            return f"the share of episodes that end as {name}"
        if (name, statistic) == (REWARD, TOTAL):
            return "the return"
        if span := self._elements:
            name += layouts.subscript(span)
            name = name if len(span) == 1 else f"the mean of {name}"
        elif element is not None:
            name += f"[{element}]"
        return _PHRASES[statistic].format(name)

    @property
    def unused_part(self) -> str | None:
        """Name the stretch of the field around this statistic that one side leaves at zero."""
        base, new = self.base_layout, self.new_layout
        if not (base and new and self._elements):
            return None
        for side, layout, other in (("new", new, base), ("base", base, new)):
            if span := layouts.zero_on_one_side(layout, other, self._elements):
                place = self.statistic.field + layouts.subscript(span)
                return f"{place} stayed 0 throughout, on the {side} side only"
        return None

    @property
    def _elements(self) -> range | None:
        layout, column = self.new_layout or self.base_layout, self.statistic.element
        return layouts.elements(layout, column) if layout and column is not None else None


class _Test(NamedTuple):
    """The result of a test of means. Each array has an entry for each statistic."""

    base: Floats
    new: Floats
    error: Floats
    """The standard error of the difference."""
    null_error: Floats
    """The standard error under the null hypothesis, so that a few rare events prove nothing."""
    coupled: Floats


def shifts(base: Sample, new: Sample, tolerance: Tolerance) -> list[Shift]:
    """Test the mean of each statistic, and the variance of starts, returns and lengths."""
    statistics = list(dict.fromkeys([*base.statistics, *new.statistics]))
    varied = [at for at, statistic in enumerate(statistics) if _has_variance_tested(statistic)]
    stored = [sample.stored_moments(statistics) for sample in (base, new)]
    tables = [sample.values(statistics) for sample in (base, new)]
    # Both sides get the same centre, so that a variance is a mean like any other.
    centre = next(filter(None, stored), Moments.of(tables[0])).mean
    a, b = (np.hstack([table, (table - centre)[:, varied] ** 2]) for table in tables)
    moments = [
        _with_squares(stored_moments, varied) if stored_moments else Moments.of(table)
        for stored_moments, table in zip(stored, (a, b), strict=True)
    ]
    tests = [_paired(a[: len(b)], b[: len(a)])]
    if any(stored) and min(base.episodes, new.episodes) > min(len(a), len(b)):
        tests.append(_unpaired(moments[0], base.episodes, moments[1], new.episodes))

    spread = np.sqrt((moments[0].variance + moments[1].variance) / 2)
    for at, tested in enumerate(statistics):
        if is_part_of(tested.field, REWARD) and tested.name == TOTAL:
            # By the standard deviation, a sparse reward could vanish in the margin.
            spread[at] = (moments[0].deviation[at] + moments[1].deviation[at]) / 2
    rounding = tolerance.atol + tolerance.rtol * (np.abs(moments[0].mean) + spread)
    rounding *= ACCUMULATED_ROUNDING
    count = len(tests) * max(int(np.count_nonzero(spread)), 1)
    critical = NormalDist().inv_cdf(1 - FALSE_ALARMS / count / 2)
    evidence = [
        (np.abs(t.new - t.base) - rounding) / np.maximum(t.null_error, 1e-300) / critical
        for t in tests
    ]

    base_layouts, new_layouts = base.field_layouts(), new.field_layouts()

    def shift(at: int, statistic: Statistic) -> Shift:
        best = int(np.argmax([scores[at] for scores in evidence]))
        test = tests[best if evidence[best][at] > 1 else -1]
        return Shift(
            statistic,
            of_variance=at >= len(statistics),
            base=float(test.base[at]),
            new=float(test.new[at]),
            half_interval=float(INTERVAL_Z * test.error[at]),
            margin=float(tolerance.margin * spread[at] + rounding[at]),
            spread=float(spread[at]),
            evidence=float(evidence[best][at]),
            coupled=bool(test.coupled[at]),
            base_layout=base_layouts.get(statistic.field),
            new_layout=new_layouts.get(statistic.field),
        )

    every = [*statistics, *(statistics[at] for at in varied)]
    return [shift(at, tested) for at, tested in enumerate(every)]


def differences(all_shifts: list[Shift]) -> list[Difference]:
    """Describe each field that has been shown to differ, by the statistic that shows it best."""
    ending = max(
        (shift for shift in all_shifts if shift.statistic.field in (TERMINATED, TRUNCATED)),
        key=lambda shift: shift.base + shift.new,
    ).statistic.field
    best: dict[str, Shift] = {}
    for shift in sorted(all_shifts, key=lambda shift: (not _is_plain(shift), -shift.evidence)):
        if shift.shown:
            name = ending if shift.statistic.field == LENGTH else shift.statistic.field
            best.setdefault(name, shift)
    # What follows the reward differs as soon as the reward does.
    if any(is_part_of(name, REWARD) for name in best):
        best = {
            field: shift
            for field, shift in best.items()
            if shift.statistic.name != summaries.WITH_REWARD
        }
    return [
        Difference(field, _evidence(shift), max_error=shift.size, in_distribution=True)
        for field, shift in best.items()
    ]


def _evidence(shift: Shift) -> str:
    return f"{shift.unused_part}; {shift}" if shift.unused_part else str(shift)


def other_limit(base: Sample, new: Sample, all_shifts: list[Shift]) -> list[Difference]:
    """Find an episode limit that is off by a step or two, which hardly changes a mean.

    If the sides were alike, the longest k would all be one side's once in 2^k times.
    """
    count = min(base.rows, new.rows)
    a, b = ([n for part in sample.parts for n in part.steps][:count] for sample in (base, new))
    if (beyond := sum(length > min(max(a), max(b)) for length in (*a, *b))) < -math.log2(
        FALSE_ALARMS / 50
    ):
        return []
    evidence = (
        f"the longest episode has {max(a):,} steps against {max(b):,}, and {beyond:,} of one "
        "side's outlast all of the other's"
    )
    truncates = any(
        shift.base + shift.new for shift in all_shifts if shift.statistic.field == TRUNCATED
    )
    return [Difference(TRUNCATED if truncates else TERMINATED, evidence, in_distribution=True)]


def episodes_needed(all_shifts: list[Shift], episodes: int) -> int:
    """Estimate the episodes at which all intervals would fit, if the sides are alike."""
    widest = max(shift.half_interval / shift.margin for shift in all_shifts if shift.margin)
    return max(math.ceil(episodes * max(2 * widest, 1.5) ** 2), LEAST_EPISODES)


def _has_variance_tested(statistic: Statistic) -> bool:
    return statistic.name == (FIRST if is_part_of(statistic.field, OBSERVATION) else TOTAL)


def _is_plain(shift: Shift) -> bool:
    return shift.statistic.name in (FIRST, LAST, TOTAL, summaries.MEAN)


def _with_squares(stored: Moments, varied: list[int]) -> Moments:
    """Extend stored moments with those of the squared deviations of the `varied` statistics."""
    squares = stored.variance, stored.variance_of_squares, stored.variance, stored.variance
    return Moments(*(np.append(a, b[varied]) for a, b in zip(stored, squares, strict=True)))


def _paired(a: Floats, b: Floats) -> _Test:
    pairs, count = b - a, len(a)
    error = np.sqrt(pairs.var(axis=0) / max(count - 1, 1))
    null_error = np.sqrt((pairs**2).mean(axis=0) / count)
    coupled = pairs.var(axis=0) <= COUPLED * (a.var(axis=0) + b.var(axis=0))
    return _Test(a.mean(axis=0), b.mean(axis=0), error, null_error, coupled)


def _unpaired(a: Moments, a_count: int, b: Moments, b_count: int) -> _Test:
    error = np.sqrt(a.variance / a_count + b.variance / b_count)
    share = a_count / (a_count + b_count)
    pooled = share * a.variance + (1 - share) * (b.variance + share * (a.mean - b.mean) ** 2)
    null_error = np.maximum(error, np.sqrt(pooled * (1 / a_count + 1 / b_count)))
    return _Test(a.mean, b.mean, null_error, null_error, np.zeros_like(error))
