"""Chooses among timed setups: the simplest one that no other has beaten."""

from collections.abc import Sequence
from typing import NamedTuple

from envmeter import stats
from envmeter.engine.timing.series import Rate, Series

MIN_SPEEDUP = 1.03
"""A real gain smaller than this is not worth a more complex setup."""
LARGE_SPEEDUP = 1.15
"""A gain this large in every round counts, however much its size varies."""


class Choice(NamedTuple):
    winner: Series
    runner_up: Series | None
    """The fastest of the others."""
    is_tie: bool


def mean_rate(series: Series, rate: Rate) -> stats.Estimate:
    return stats.geometric_mean(list(map(rate, series.timings)), series.alpha)


def beats(series: Series, other: Series, rate: Rate, alpha: float | None = None) -> bool:
    """Return whether `series` was the faster in the rounds that both played, beyond noise."""
    ratio = series.speedup_over(other, alpha, rate)
    if ratio is None or ratio.value <= MIN_SPEEDUP:
        return False
    least = min(series.ratios_over(other, rate))
    return ratio.excludes(1) or least >= LARGE_SPEEDUP


def complexity(series: Series) -> tuple[int, int, bool]:
    """Return a sort key: the processes, the environments, and whether it runs other code."""
    case, backend = series.case, series.backend
    return backend.processes(case), backend.total_envs(case), backend.may_differ()


def choose(group: Sequence[Series], rate: Rate) -> Choice:
    by_speed = sorted(group, key=lambda series: -mean_rate(series, rate).value)
    fastest = by_speed[0]
    tried = [series for series in by_speed if series.rounds_with(fastest)]
    unbeaten = [s for s in tried if not any(beats(rival, s, rate) for rival in group)]
    winner = min(unbeaten or [fastest], key=complexity)
    runner_up = next((s for s in by_speed if s is not winner and s.rounds_with(winner)), None)
    return Choice(winner, runner_up, bool(runner_up and not beats(winner, runner_up, rate)))
