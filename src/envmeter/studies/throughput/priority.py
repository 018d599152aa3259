"""Chooses the cases of each round of a sweep: those still in doubt, the likely winners first."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from envmeter import stats
from envmeter.backends.registry import BACKENDS, implementation
from envmeter.engine import evidence
from envmeter.engine.timing import stopping
from envmeter.engine.timing.results import Schedule
from envmeter.engine.timing.round_planner import RoundPlanner
from envmeter.engine.timing.series import Series
from envmeter.model import Case, figures
from envmeter.studies.throughput import training
from envmeter.studies.throughput.ranking import LARGE_SPEEDUP, beats, complexity

CLEAR_LEADS = {1: 1.6, 2: 1.3}
"""A case gets no more rounds if it was so far behind in each of its first one or two."""
# Where steps are so slow that the budget runs out, the backends that use all the cores win.
_BY_PROMISE = ("shared", "async", "native", "envpool-async", "envpool", "sync")


def is_baseline(case: Case) -> bool:
    return case.backend in ("loop", "sessions") and case.workers == 1


def promise(case: Case) -> tuple[bool, int, int]:
    """Return a key that sorts cases before anything is measured. The baseline comes first."""
    place = _BY_PROMISE.index(case.backend) if case.backend in _BY_PROMISE else len(_BY_PROMISE)
    return not is_baseline(case), place, BACKENDS[case.backend].total_envs(case)


def _has_outrun(leader: Series, other: Series) -> bool:
    leads = leader.ratios_over(other)
    return len(leads) in CLEAR_LEADS and min(leads) >= CLEAR_LEADS[len(leads)]


class _Rank(NamedTuple):
    """A sort key: fair cases first, then those that feed the learner alike, by speed."""

    is_unfair: bool
    is_independent: bool
    has_larger_batch: bool
    slowness: float

    @property
    def may_be_advised(self) -> bool:
        return not (self.is_unfair or self.is_independent or self.has_larger_batch)


class UntilSettled:
    """Times the cases until the winner is clear."""

    most_rounds = stopping.PRECISION_ROUNDS[-1]

    def __init__(
        self,
        schedule: Schedule,
        planner: RoundPlanner,
        different: Collection[str] = (),
        *,
        wants_every_row: bool = True,
    ) -> None:
        """`different` names the implementations whose data is not the loop's.

        With `wants_every_row`, clear losers get their rounds too, and the first seconds narrow
        each speedup to `stopping.PRECISION`.
        """
        self._schedule, self._planner, self._different = schedule, planner, different
        self._wants_every_row = wants_every_row or not schedule.adaptive

    def wanted(self, all_series: list[Series]) -> list[Series]:
        if not all_series or not all(series.rounds for series in all_series):
            return all_series
        base = next((series for series in all_series if is_baseline(series.case)), None)
        ranked = sorted(all_series, key=lambda series: self._rank_key(series, base))
        lone = base if len(all_series) == 1 else None
        losers = [] if self._wants_every_row else self._clear_losers(ranked)
        ranked = [series for series in ranked if series is base or series not in losers]
        chosen = [
            s
            for s in ranked
            if (s is lone or s is not base) and self._needs_another_round(s, None if lone else base)
        ]
        chosen += self._contenders(ranked, base)
        in_order = [series for series in ranked if series in chosen and series is not base]
        return [base, *in_order] if base and chosen else in_order

    def essential(self, wanted: Sequence[Series]) -> int:
        return min(len(wanted), 1)

    def standing(self, all_series: list[Series]) -> str | None:
        if not all_series:
            return None
        base = next((series for series in all_series if is_baseline(series.case)), None)
        leader = min(all_series, key=lambda series: self._rank_key(series, base))
        rate = figures.number(geometric_mean(timing.rate for timing in leader.timings), 2)
        return f"{leader.case.label} leads, at about {rate} steps/s"

    def _needs_another_round(self, series: Series, base: Series | None) -> bool:
        """Return whether a case's speedup, or its rate without a baseline, needs another round."""
        rounds, alpha = len(series.rounds_with(base or series)), stopping.PRECISION_ALPHA
        if not self._schedule.adaptive or rounds < stopping.PRECISION_ROUNDS[0]:
            return True
        deadline = self._planner.deadline
        is_late = deadline.spent_s >= evidence.patience_s(deadline.seconds)
        if is_late or (base and not self._wants_every_row):
            return False
        rates = [timing.rate for timing in series.timings]
        estimate = series.speedup_over(base, alpha) if base else stats.geometric_mean(rates, alpha)
        return estimate is None or not stopping.is_precise(estimate, rounds)

    def _clear_losers(self, ranked: list[Series]) -> list[Series]:
        """Return the cases that the leader of their kind has far outrun in every round so far.

        Among those that feed a learner, the runner-up stays, since the advice has to beat it.
        """
        kinds = defaultdict(list)
        for series in ranked:
            is_larger = training.has_larger_batch(series, self._schedule)
            kinds[series.backend.independent, is_larger].append(series)
        return [
            series
            for (is_independent, _), (leader, *others) in kinds.items()
            for series in (others if is_independent else others[1:])
            if _has_outrun(leader, series)
        ]

    def _contenders(self, ranked: list[Series], base: Series | None) -> list[Series]:
        """Return the leader and the cases that could still change the advice, if there are any."""
        candidates = (s for s in ranked if self._rank_key(s, base).may_be_advised and not s.partial)
        leader, *others = [*candidates] or [ranked[0]]
        rate = training.rate_of(leader, self._schedule)

        def may_win(other: Series) -> bool:
            ratio = other.speedup_over(leader, stopping.PRECISION_ALPHA, rate)
            if ratio is None or ratio.low is None or ratio.high is None:
                return ratio is not None
            # A tie goes to the simpler case, which must not be far slower, then.
            may_cost = complexity(other) < complexity(leader) and ratio.low < 1 / LARGE_SPEEDUP
            is_beaten = beats(leader, other, rate, stopping.PRECISION_ALPHA)
            return not is_beaten and (ratio.high > LARGE_SPEEDUP or may_cost)

        rivals = list(filter(may_win, others))
        return [leader, *rivals] if rivals else []

    def _rank_key(self, series: Series, base: Series | None) -> _Rank:
        unfair = bool(base and series.backend.may_differ() and series.differences_from(base))
        unfair |= implementation(series.case.backend) in self._different
        is_larger = training.has_larger_batch(series, self._schedule)
        speed = geometric_mean(map(training.rate_of(series, self._schedule), series.timings))
        return _Rank(unfair, series.backend.independent, is_larger, -speed)
