"""Finds where a server stops gaining from more sessions: it refuses them, or they queue."""

from envmeter.engine.timing.series import Series
from envmeter.model import Finding, codes
from envmeter.model.figures import duration, number
from envmeter.studies.throughput.ranking import LARGE_SPEEDUP

LONGER_STEP = 1.5


def queued(timed: list[Series]) -> dict[Series, Series]:
    """Map each case whose extra sessions only queue to the smallest case that is about as fast."""
    served = sorted(
        (series for series in timed if series.case.backend == "sessions"),
        key=lambda series: -series.case.workers,
    )
    return {
        more: fewer
        for index, more in enumerate(served)
        for fewer in served[index + 1 :]
        if more.rate.value < LARGE_SPEEDUP * fewer.rate.value
        and _step_s(more) > LONGER_STEP * _step_s(fewer) > 0
    }


def queueing(cases: dict[Series, Series]) -> list[Finding]:
    """Warn that sessions queue on the server, given the result of `queued`."""
    if not cases:
        return []
    more, fewer = next(iter(cases.items()))
    message = (
        f"Sessions queue on the server: {more.case.workers} take "
        f"{number(more.rate.value / fewer.rate.value, 2)} times the steps of {fewer.case.workers}, "
        f"and a step takes {duration(_step_s(more))} against {duration(_step_s(fewer))}. "
        "`envmeter load` tells what they wait for."
    )
    return [Finding(codes.QUEUEING, "warning", message, more.key, headline=True)]


def _step_s(series: Series) -> float:
    return series.median(lambda t: t.step_p50_s)


def capacity(all_series: list[Series]) -> list[Finding]:
    """Warn if the server refused sessions, and say how many it accepted."""
    failures = [
        (series.case.workers, series.failed.failure) for series in all_series if series.failed
    ]
    refused = {asked: fault.accepted for asked, fault in failures if fault and fault.accepted}
    if not refused:
        return []
    refusals = ", ".join(f"{asked - took} of {asked}" for asked, took in refused.items())
    message = (
        f"The server has room for {max(refused.values())} of our sessions at once; it refused "
        f"{refusals}. Refusals are not counted as work. Raise its max_concurrent_envs, or run "
        "more servers."
    )
    return [Finding(codes.CAPACITY, "warning", message)]
