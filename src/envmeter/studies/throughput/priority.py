"""Chooses the cases of each round of a sweep: those still in doubt, the likely winners first."""

from collections.abc import Collection, Sequence
from statistics import geometric_mean

from envmeter import stats
from envmeter.backends.registry import BACKENDS, implementation
from envmeter.engine import evidence
from envmeter.engine.timing import stopping
from envmeter.engine.timing.results import Schedule
from envmeter.engine.timing.round_planner import RoundPlanner
from envmeter.engine.timing.series import Series
from envmeter.model import Case
from envmeter.studies.throughput import training
from envmeter.studies.throughput.advice import LARGE_SPEEDUP

# Where steps are so slow that the budget runs out, the backends that use all the cores win.
_BY_PROMISE = ("shared", "async", "native", "envpool-async", "envpool", "sync")


def is_baseline(case: Case) -> bool:
    return case.backend in ("loop", "sessions") and case.workers == 1


def promise(case: Case) -> tuple[bool, int, int]:
    """Return a key that sorts cases before anything is measured. The baseline comes first."""
    place = _BY_PROMISE.index(case.backend) if case.backend in _BY_PROMISE else len(_BY_PROMISE)
    return not is_baseline(case), place, BACKENDS[case.backend].total_envs(case)


def training_rate(series: Series, model_s: float) -> float:
    return geometric_mean(map(training.rate_with(model_s, series.discovery.paced), series.timings))


class UntilSettled:
    """Times the cases until the winner is clear. The first seconds also narrow the speedups."""

    most_rounds = stopping.PRECISION_ROUNDS[-1]

    def __init__(
        self, schedule: Schedule, planner: RoundPlanner, different: Collection[str] = ()
    ) -> None:
        """`different` names the implementations whose data is not the loop's."""
        self._schedule, self._planner, self._different = schedule, planner, different

    def wanted(self, all_series: list[Series]) -> list[Series]:
        if not all_series or not all(series.rounds for series in all_series):
            return all_series
        base = next((series for series in all_series if is_baseline(series.case)), None)
        ranked = sorted(all_series, key=lambda series: self._rank_key(series, base))
        lone = base if len(all_series) == 1 else None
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

    def _needs_another_round(self, series: Series, base: Series | None) -> bool:
        """Return whether a case's speedup, or its rate without a baseline, needs another round."""
        rounds, alpha = len(series.rounds_with(base or series)), stopping.PRECISION_ALPHA
        if not self._schedule.adaptive or rounds < stopping.PRECISION_ROUNDS[0]:
            return True
        rates = stats.geometric_mean([timing.rate for timing in series.timings], alpha)
        estimate = series.speedup_over(base, alpha) if base else rates
        deadline = self._planner.deadline
        is_early = deadline.spent_s < evidence.patience_s(deadline.seconds)
        return is_early and not (estimate and stopping.is_precise(estimate, rounds))

    def _contenders(self, ranked: list[Series], base: Series | None) -> list[Series]:
        """Return the leader and the cases that may yet be far better than it, if there are any."""
        candidates = (s for s in ranked if not (s.partial or any(self._rank_key(s, base)[:2])))
        leader, *others = [*candidates] or [ranked[0]]
        rate = training.rate_with(self._schedule.model_s, leader.discovery.paced)

        def may_win(other: Series) -> bool:
            ratio = other.speedup_over(leader, stopping.PRECISION_ALPHA, rate)
            return ratio is not None and (ratio.high is None or ratio.high > LARGE_SPEEDUP)

        rivals = list(filter(may_win, others))
        return [leader, *rivals] if rivals else []

    def _rank_key(self, series: Series, base: Series | None) -> tuple[bool, bool, float]:
        """Return a sort key: fair cases first, then those that feed a learner, then by speed."""
        unfair = bool(base and series.backend.may_differ() and series.differences_from(base))
        unfair |= implementation(series.case.backend) in self._different
        return unfair, series.backend.independent, -training_rate(series, self._schedule.model_s)
