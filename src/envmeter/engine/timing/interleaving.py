"""Orders and sizes the slices in which cases run, so that noise affects all cases alike."""

import heapq
import random
from collections.abc import Callable, Sequence
from typing import Protocol

UNITS_PER_SLICE = 20
LONGEST_SLICE_S = 1.0
# Processes and threads that share work need a few of the kernel's time slices to spread out.
SCHEDULER_UNIT_S = 0.002
# Threads hand over the GIL this often, one after the other.
GIL_SWITCH_S = 0.005
# Under a CPU quota, a short burst may use more cores than a long run would be given.
QUOTA_PERIOD_S = 0.1
# After a pause, one thread runs slowly until the caches hold its data again. Several also have to
# be spread over the cores again.
LEAD_IN_S, PARALLEL_LEAD_IN_S = 0.002, 0.008


class Sliceable(Protocol):
    @property
    def progress(self) -> float:
        """The share of the case that is done, from 0 to 1. At 1 it has finished, or failed."""

    @property
    def stride(self) -> float:
        """The progress that one slice is expected to make."""

    def run_slice(self) -> None: ...


def interleave(
    cases: Sequence[Sliceable], rng: random.Random, between: Callable[[], None] = lambda: None
) -> None:
    """Run each case to its end, with its slices spread evenly over the whole round.

    A slice is scheduled at a random point of the progress that it covers. So cases with equal
    slices run in a new random order on each pass, and a case that is not interleaved runs its one
    slice at a random moment.
    """

    def due(index: int) -> tuple[float, int]:
        return cases[index].progress + rng.random() * cases[index].stride, index

    queue = sorted(due(index) for index, case in enumerate(cases) if case.progress < 1)
    while queue:
        _, index = heapq.heappop(queue)
        cases[index].run_slice()
        if cases[index].progress < 1:
            heapq.heappush(queue, due(index))
        between()


def slice_seconds(unit_s: float, shortest_s: float, duration_s: float | None) -> float | None:
    """Return how long a case's slices must be, or None if that is too long to interleave it."""
    needed = max(UNITS_PER_SLICE * unit_s, shortest_s)
    fits = needed <= LONGEST_SLICE_S and (duration_s is None or needed <= duration_s / 2)
    return needed if fits else None


def lead_in_seconds(call_s: float, single_threaded: bool) -> float:
    """Return how long to run untimed at a slice's start: 0 if slow calls hide a cold start."""
    lead_in_s = LEAD_IN_S if single_threaded else PARALLEL_LEAD_IN_S
    return lead_in_s if call_s < 4 * lead_in_s else 0.0
