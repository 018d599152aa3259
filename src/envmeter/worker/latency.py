"""Times single steps and resets, in a pass of its own: a timer around each would slow the rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from envmeter.worker.script import Script
from envmeter.worker.step_loop import StepLoop

MIN_CALLS = 3
WANTED_CALLS = 100
MAX_CALLS = 2000
MAX_RESETS = 9


@dataclass(frozen=True)
class Latencies:
    """Samples in seconds. For a vector, a step or a reset is that of the whole batch."""

    steps: tuple[float, ...] = ()
    resets: tuple[float, ...] = ()
    episodes: tuple[float, ...] = ()


def quantile(samples: Sequence[float], share: float) -> float | None:
    """The nearest-rank quantile, so that the result is always a time that was observed."""
    return sorted(samples)[math.ceil(share * len(samples)) - 1] if samples else None


def sample(loop: StepLoop, seconds: float) -> Latencies:
    """Sample for about a quarter of `seconds`, or for all of it if that gives too few calls."""
    if isinstance(loop.adapter, Script):
        with loop.adapter.timed(loop.clock) as log:
            loop.run(loop.clock() + seconds / 4)
        return Latencies(*(tuple(each[:MAX_CALLS]) for each in log))

    plain, with_reset = _time_calls(loop, seconds)
    resets = time_resets(loop, seconds / 8)
    # Where every step ends its episode, its time can only be found by subtraction.
    steps = plain or [max(each - median(resets), 0.0) for each in with_reset]
    return Latencies(tuple(steps), tuple(resets))


def _time_calls(loop: StepLoop, seconds: float) -> tuple[list[float], list[float]]:
    adapter, clock = loop.adapter, loop.clock

    def timed(calls: int) -> tuple[float, bool]:
        choosing, start = loop.choosing_s, clock()
        ended = adapter.advance(calls).episodes > 0
        return clock() - start - (loop.choosing_s - choosing), ended

    overhead = min(timed(0)[0] for _ in range(5))
    plain: list[float] = []
    with_reset: list[float] = []
    start = clock()
    for count in range(1, MAX_CALLS + 1):
        took, ended = timed(1)
        (with_reset if ended and not adapter.vector else plain).append(max(took - overhead, 0.0))
        loop.heartbeat()
        budget = seconds / 4 if count >= WANTED_CALLS else seconds
        if count >= MIN_CALLS and clock() - start > budget:
            break
    return plain, with_reset


def time_resets(loop: StepLoop, seconds: float) -> list[float]:
    resets: list[float] = []
    while len(resets) < MAX_RESETS and sum(resets) <= seconds:
        start = loop.clock()
        loop.adapter.reset()
        resets.append(loop.clock() - start)
        loop.heartbeat()
    return resets
