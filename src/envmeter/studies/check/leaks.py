"""Does anything keep growing with the resets: memory, descriptors, the time of a step?"""

import time
from contextlib import suppress
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import psutil

from envmeter.model import codes
from envmeter.model.figures import duration, number
from envmeter.model.machine import MEGABYTE
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.context import CheckContext
from envmeter.studies.check.probe import CheckProbe
from envmeter.studies.check.results import Result, Results

CHECKS = ("memory", "descriptors", "speed")

# A first look ends at either of the first limits. What is still growing then is followed to the
# second ones, since a cache needs time to fill.
FIRST_LOOK = (2.0, 1000)
SECOND_LOOK = (8.0, 6000)
MOST_GROWTH_MB = 1024
MOST_DESCRIPTORS = 500
BATCH_S = 0.1
LEAST_LEAK_MB = 0.5
SLOWER = 1.5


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
        readings = _follow(worker, context.machine.available_mb)
        late = worker.call(CheckProbe.speed)

    last = readings[-1]
    results = dict.fromkeys(CHECKS, Result(evidence=f"{last.resets:,} resets"))
    if leak := _memory_slope(readings):
        until = duration(context.machine.available_mb / leak * last.seconds / last.resets)
        results["memory"] = Result(
            codes.MEMORY_LEAK,
            f"Memory grows by {number(leak * 1024)} KB per reset, and was still growing after "
            f"{last.resets:,}. At this pace of resets, the free memory runs out in {until}.",
        )
    if leak := slope(readings, "descriptors", 2):
        evidence = (
            f"Open descriptors grow by {number(leak, 2)} per reset, to {last.descriptors:.0f}."
        )
        results["descriptors"] = Result(codes.DESCRIPTOR_LEAK, evidence)
    # The machine's own speed drifts, so the step must also have slowed against plain Python.
    slower = late.steps_s / early.steps_s
    if min(slower, slower * early.reference_s / late.reference_s) > SLOWER:
        results["speed"] = Result(
            codes.SLOWDOWN,
            f"The same few steps took {duration(early.steps_s)} at first, and "
            f"{duration(late.steps_s)} after {last.resets:,} resets.",
        )
    return results


def slope(readings: list[Reading], name: str, least: float) -> float | None:
    """The growth per reset, if it went on through each of the last three quarters undiminished."""
    quarters = [
        min(readings, key=lambda r: abs(r.resets - readings[-1].resets * q / 4))
        for q in (1, 2, 3, 4)
    ]
    steps = [
        (getattr(b, name) - getattr(a, name), b.resets - a.resets) for a, b in pairwise(quarters)
    ]
    if any(growth < least or not resets for growth, resets in steps):
        return None
    slopes: list[float] = [growth / resets for growth, resets in steps]
    return median(slopes) if slopes[-1] > 0.6 * median(slopes) else None


def _memory_slope(readings: list[Reading]) -> float | None:
    found = (slope(readings, name, LEAST_LEAK_MB) for name in ("resident_mb", "reserved_mb"))
    return max(filter(None, found), default=None)


def _follow(worker: LocalWorker, available_mb: float) -> list[Reading]:
    readings, batch, start = [_read(worker, 0, 0.0)], 1, time.perf_counter()
    while True:
        worker.call(CheckProbe.cycle, batch)
        first, before = readings[0], readings[-1]
        readings.append(now := _read(worker, before.resets + batch, time.perf_counter() - start))
        batch = min(2 * batch, 100) if now.seconds - before.seconds < BATCH_S else batch
        batch = min(batch, now.resets // 8 + 1)  # Small enough to stop in time, and to quarter.
        growing = _memory_slope(readings) or slope(readings, "descriptors", 2)
        most_s, most_resets = SECOND_LOOK if growing else FIRST_LOOK
        if now.resets >= 8 and (
            now.seconds > most_s
            or now.resets >= most_resets
            or now.resident_mb - first.resident_mb > min(MOST_GROWTH_MB, available_mb / 4)
            or now.descriptors - first.descriptors > MOST_DESCRIPTORS
        ):
            return readings


def _read(worker: LocalWorker, resets: int, seconds: float) -> Reading:
    resident = reserved = descriptors = 0
    for process in worker.processes():
        with suppress(psutil.Error):
            memory = process.memory_info()
            resident, reserved = resident + memory.rss, reserved + memory.vms
            descriptors += process.num_fds()
    return Reading(resets, seconds, resident / MEGABYTE, reserved / MEGABYTE, descriptors)
