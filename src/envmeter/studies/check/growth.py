"""Watches a worker's memory, descriptors and threads while it plays, and finds steady growth."""

import math
from contextlib import suppress
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import psutil

from envmeter.model import MEGABYTE
from envmeter.model.clocks import Deadline
from envmeter.runner.local_worker import LocalWorker
from envmeter.studies.check.probe import CheckProbe

# In (seconds, cycles): watching ends at whichever comes first. If something is still growing, the
# extended limits apply, since a cache needs time to fill.
LIMITS = (0.7, 1000)
EXTENDED_LIMITS = (8.0, 6000)
LEAST_CYCLES = 4
BATCH_S = 0.1
MAX_GROWTH_MB = 1024
MAX_HANDLES = 400
THREAD_MB = 0.1
# For each resource: the readings that show it, and the least growth in a quarter that counts.
RESOURCES = {
    "memory": (("resident_mb", "reserved_mb"), 0.5),
    "descriptors": (("descriptors",), 1),
    "threads": (("threads",), 1),
}


class Reading(NamedTuple):
    cycles: int
    seconds: float
    """The time of the cycles so far, less any waiting for a core."""
    resident_mb: float
    reserved_mb: float
    """Memory that is allocated but untouched leaks too, and shows only here."""
    descriptors: float
    threads: float = 0
    steps: int = 0
    shortest: int = 0
    """The steps of the shortest cycle so far."""


def watch(
    worker: LocalWorker, steps: int | None, free_mb: float, longest_s: float
) -> list[Reading]:
    """Read the resources between cycles. A cycle is up to `steps` steps, and a reset."""
    readings, batch, deadline = [_read(worker, 0, 0.0)], 1, Deadline(longest_s)
    while True:
        first, before = readings[0], readings[-1]
        played = worker.call(CheckProbe.cycle, batch, steps)
        lengths = played.lengths
        now = _read(worker, before.cycles + batch, before.seconds + played.seconds)
        shortest = min(before.shortest or math.inf, *lengths)
        now = now._replace(steps=before.steps + sum(lengths), shortest=int(shortest))
        readings.append(now)
        batch = min(2 * batch, 100) if now.seconds - before.seconds < BATCH_S else batch
        # Limit the batch, to stop in time and to give `slope` four points.
        batch = min(batch, now.cycles // 4 + 1)
        growing = bool(leaks_in(readings))
        max_s, max_cycles = EXTENDED_LIMITS if growing else LIMITS
        finished = now.seconds > max_s or now.cycles >= max_cycles
        handles = max(now.descriptors - first.descriptors, now.threads - first.threads)
        grown_mb = now.resident_mb - first.resident_mb
        runaway = grown_mb > min(MAX_GROWTH_MB, free_mb / 4) or handles > MAX_HANDLES
        enough = now.cycles >= LEAST_CYCLES * (2 if growing and not runaway else 1)
        if (enough and (finished or runaway)) or deadline.has_passed:
            return readings


def leaks_in(readings: list[Reading]) -> dict[str, float]:
    """Return the growth per cycle of each resource that grows steadily."""
    leaks = {}
    for resource, (names, least) in RESOURCES.items():
        if slopes := [growth for name in names if (growth := slope(readings, name, least))]:
            leaks[resource] = max(slopes)
    resident_mb = slope(readings, "resident_mb", RESOURCES["memory"][1]) or 0.0
    if resident_mb < THREAD_MB * leaks.get("threads", 0):
        leaks.pop("memory", None)  # That memory is only the threads' stacks.
    return leaks


def slope(readings: list[Reading], name: str, min_growth: float) -> float | None:
    """Return the growth per cycle, if it lasted through the last three quarters without fading."""
    total = readings[-1].cycles
    quarters = [min(readings, key=lambda r: abs(r.cycles - total * q / 4)) for q in (1, 2, 3, 4)]
    points = [(getattr(reading, name), reading.cycles) for reading in quarters]
    steps = [(after - before, end - start) for (before, start), (after, end) in pairwise(points)]
    if any(growth < min_growth or not cycles for growth, cycles in steps):
        return None
    slopes: list[float] = [growth / cycles for growth, cycles in steps]
    return median(slopes) if slopes[-1] > 0.6 * median(slopes) else None


def _read(worker: LocalWorker, cycles: int, seconds: float) -> Reading:
    resident = reserved = descriptors = threads = 0
    for process in worker.processes():
        with suppress(psutil.Error):
            memory = process.memory_info()
            resident, reserved = resident + memory.rss, reserved + memory.vms
            descriptors, threads = descriptors + process.num_fds(), threads + process.num_threads()
    sizes_mb = resident / MEGABYTE, reserved / MEGABYTE
    return Reading(cycles, seconds, *sizes_mb, descriptors, threads)
