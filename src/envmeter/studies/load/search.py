"""Judges a load against the bound on p99, and picks the next load of the search."""

import math
from collections.abc import Mapping
from typing import Literal

from envmeter import stats
from envmeter.studies.load.results import Level
from envmeter.studies.load.window import TAIL

ENOUGH_STEPS = math.ceil(math.log(stats.ALPHA) / math.log(1 - TAIL))
"""The fewest steps that can show that p99 is within the bound, even if none of them is slow."""
CLOSE_ENOUGH = 1.1

Verdict = Literal["within", "over", "undecided"]


def verdict(level: Level) -> Verdict:
    """Judge p99 against the bound, by a binomial test. A failed call counts as over the bound."""
    from scipy.special import bdtr, bdtrc

    count, late = level.steps.count + level.errors, level.over_bound + level.errors
    if level.lost or (late and bdtrc(late - 1, count, TAIL) < stats.ALPHA):
        return "over"
    return "within" if count and bdtr(late, count, TAIL) < stats.ALPHA else "undecided"


def looks_within(level: Level) -> bool:
    """Return whether the observed p99 is within the bound, without a test of significance."""
    late = level.over_bound + level.errors
    return level.steps.count > 0 and not level.lost and late <= TAIL * level.steps.count


def next_load(passed: Mapping[int, bool], most: int, step: int) -> int | None:
    """Return the next number of sessions to try, or None when the search is done.

    Double until a load fails, or halve until one passes, and then bisect. Loads are whole groups of
    `step` sessions, where that leaves any.
    """
    high = min((count for count, ok in passed.items() if not ok), default=None)
    low = max(
        (count for count, ok in passed.items() if ok and count < (high or math.inf)), default=0
    )
    if high is None:
        return min(2 * low, most) if low < most else None
    middle = min(round((math.sqrt(low * high) if low else high / 2) / step) * step, most)
    return middle if low < middle < high and high > CLOSE_ENOUGH * low else None
