"""Turns the times of calls into rates and quantiles, for a steady window."""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from envmeter.studies.load.results import Times
from envmeter.worker.latency import quantile

PARTS = 4
TAIL = 0.01
_Z = 1.96


def rates(moments: Iterable[float], start: float, end: float) -> tuple[float, ...]:
    """Count events a second under each of a few overlapping triangles that fill the window.

    Sessions with equal thinking times call in bursts. A window with hard edges would hold one burst
    more or less by chance, and be 10% off.
    """
    half = (end - start) / (PARTS + 1)
    weights = [0.0] * (PARTS + 2)
    for moment in moments:
        if start <= moment < end:
            part, past = divmod((moment - start) / half, 1)
            weights[int(part)] += 1 - past
            weights[min(int(part) + 1, PARTS + 1)] += past
    return tuple(weight / half for weight in weights[1:-1])


def times(samples: Sequence[float]) -> Times:
    """Summarise latencies by their mean, p50 and p99.

    The interval of p99 is from order statistics, and is left out if there are too few samples.
    """
    if not (count := len(samples)):
        return Times()
    ordered, spread = sorted(samples), _Z * math.sqrt(count * TAIL * (1 - TAIL))
    low, high = (round(count * (1 - TAIL) + offset) for offset in (-spread - 0.5, spread + 0.5))
    bounds = (ordered[low - 1], ordered[high - 1]) if high <= count and low > 0 else (None, None)
    return Times(
        count, fmean(ordered), quantile(ordered, 0.5), quantile(ordered, 1 - TAIL), *bounds
    )


def overlap(spans: Iterable[tuple[float, float]], start: float, end: float) -> float:
    """Return the total time of the spans that lies between `start` and `end`."""
    return sum(max(min(last, end) - max(first, start), 0.0) for first, last in spans)
