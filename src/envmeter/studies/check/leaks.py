"""Checks of whether memory, file descriptors or step time keep growing with the resets."""

import time
from contextlib import suppress
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import psutil

from envmeter.model import MEGABYTE, codes
from envmeter.model.figures import duration, number
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result, Results

CHECKS = ("memory", "descriptors", "speed")

# In (seconds, resets): monitoring ends at whichever comes first. If something is still growing,
# the extended limits apply, since a cache needs time to fill.
LIMITS = (2.0, 1000)
EXTENDED_LIMITS = (8.0, 6000)
MAX_GROWTH_MB = 1024
MAX_DESCRIPTORS = 500
BATCH_S = 0.1
MIN_LEAK_MB = 0.5
MAX_SLOWDOWN = 1.5


class Reading(NamedTuple):
    resets: int
    seconds: float
    resident_mb: float
    reserved_mb: float
    """Memory that is allocated but untouched leaks too, and shows only here."""
    descriptors: float


def check(context: CheckContext) -> Results:
    if context.discovery.support["sessions"].refusal is None:
        return dict.fromkeys(CHECKS, Result(skipped="the server's process is out of reach"))
    with context.fresh() as worker:
        worker.call(CheckProbe.cycle, 2)
        early = worker.call(CheckProbe.speed)
        readings = _monitor(worker, context.machine.available_mb)
        late = worker.call(CheckProbe.speed)

    last = readings[-1]
    results = dict.fromkeys(CHECKS, Result(evidence=f"{last.resets:,} resets"))
    if leak := _memory_slope(readings):
        until = duration(context.machine.available_mb / leak * last.seconds / last.resets)
        evidence = (
            f"Memory grows by {number(leak * 1024)} KB per reset, and was still growing after "
            f"{last.resets:,}. At this pace of resets, the free memory runs out in {until}."
        )
        results["memory"] = Result(codes.MEMORY_LEAK, evidence)
    if leak := slope(readings, "descriptors", 2):
        growth = number(leak, 2)
        evidence = f"Open descriptors grow by {growth} per reset, to {last.descriptors:.0f}."
        results["descriptors"] = Result(codes.DESCRIPTOR_LEAK, evidence)
    # The machine's own speed drifts, so the step must also have slowed against plain Python.
    slower = late.steps_s / early.steps_s
    if min(slower, slower * early.reference_s / late.reference_s) > MAX_SLOWDOWN:
        times = f"{duration(early.steps_s)} at first, and {duration(late.steps_s)}"
        evidence = f"The same few steps took {times} after {last.resets:,} resets."
        results["speed"] = Result(codes.SLOWDOWN, evidence)
    return results


def slope(readings: list[Reading], name: str, min_growth: float) -> float | None:
    """Return the growth per reset, if it lasted through the last three quarters without fading."""
    total = readings[-1].resets
    quarters = [min(readings, key=lambda r: abs(r.resets - total * q / 4)) for q in (1, 2, 3, 4)]
    points = [(getattr(each, name), each.resets) for each in quarters]
    steps = [(after - before, end - start) for (before, start), (after, end) in pairwise(points)]
    if any(growth < min_growth or not resets for growth, resets in steps):
        return None
    slopes: list[float] = [growth / resets for growth, resets in steps]
    return median(slopes) if slopes[-1] > 0.6 * median(slopes) else None


def _memory_slope(readings: list[Reading]) -> float | None:
    found = (slope(readings, name, MIN_LEAK_MB) for name in ("resident_mb", "reserved_mb"))
    return max(filter(None, found), default=None)


def _monitor(worker: LocalWorker, available_mb: float) -> list[Reading]:
    readings, batch, start = [_read(worker, 0, 0.0)], 1, time.perf_counter()
    while True:
        worker.call(CheckProbe.cycle, batch)
        first, before = readings[0], readings[-1]
        readings.append(now := _read(worker, before.resets + batch, time.perf_counter() - start))
        batch = min(2 * batch, 100) if now.seconds - before.seconds < BATCH_S else batch
        batch = min(batch, now.resets // 8 + 1)  # To stop in time, and give slope 4 points.
        growing = _memory_slope(readings) or slope(readings, "descriptors", 2)
        max_s, max_resets = EXTENDED_LIMITS if growing else LIMITS
        finished = now.seconds > max_s or now.resets >= max_resets
        grown_mb, opened = now.resident_mb - first.resident_mb, now.descriptors - first.descriptors
        runaway = grown_mb > min(MAX_GROWTH_MB, available_mb / 4) or opened > MAX_DESCRIPTORS
        if now.resets >= 8 and (finished or runaway):
            return readings


def _read(worker: LocalWorker, resets: int, seconds: float) -> Reading:
    resident = reserved = descriptors = 0
    for process in worker.processes():
        with suppress(psutil.Error):
            memory = process.memory_info()
            resident, reserved = resident + memory.rss, reserved + memory.vms
            descriptors += process.num_fds()
    return Reading(resets, seconds, resident / MEGABYTE, reserved / MEGABYTE, descriptors)
