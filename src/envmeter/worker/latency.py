"""Times single steps and resets, in a pass of its own: a timer around each would slow the rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from statistics import fmean, median

from envmeter.play.script_driver import ScriptDriver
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
    """Return the nearest-rank quantile, so that the result is always a time that was observed."""
    return sorted(samples)[math.ceil(share * len(samples)) - 1] if samples else None


def condensed(samples: Sequence[float], most: int = 50) -> tuple[float, ...]:
    """Sort the samples, and average equal runs of them, so that a rare slow one still counts."""
    ordered, runs = sorted(samples), min(most, len(samples))
    ends = [len(ordered) * number // max(runs, 1) for number in range(runs + 1)]
    return tuple(float(f"{fmean(ordered[a:b]):.3g}") for a, b in pairwise(ends))


def sample(loop: StepLoop, seconds: float, episode_s: float = 0.0) -> Latencies:
    """Sample for about a quarter of `seconds`, or for all of it if that gives too few calls.

    Go on to the end of the episode, if that takes at most `episode_s`.
    """
    if isinstance(loop.adapter, ScriptDriver):
        with loop.adapter.timed(loop.clock) as log:
            loop.run(loop.clock() + seconds / 4)
        return Latencies(*(tuple(times[:MAX_CALLS]) for times in log))

    plain, with_reset = _time_calls(loop, seconds, episode_s)
    resets = time_resets(loop, seconds / 8)
    # Where every step ends its episode, its time can only be found by subtraction.
    steps = plain or [max(call_s - median(resets), 0.0) for call_s in with_reset]
    return Latencies(tuple(steps), tuple(resets))


def _time_calls(
    loop: StepLoop, seconds: float, episode_s: float
) -> tuple[list[float], list[float]]:
    adapter, clock = loop.adapter, loop.clock

    def timed(calls: int) -> tuple[float, bool]:
        choosing, start = loop.choosing_s, clock()
        ended = adapter.advance(calls).episodes > 0
        return clock() - start - (loop.choosing_s - choosing), ended

    overhead = min(timed(0)[0] for _ in range(5))
    plain: list[float] = []
    with_reset: list[float] = []
    start, saw_an_end = clock(), False
    for calls in count(1):
        took, ended = timed(1)
        saw_an_end |= ended
        (with_reset if ended and not adapter.vector else plain).append(max(took - overhead, 0.0))
        loop.heartbeat()
        budget = 0 if calls >= MAX_CALLS else seconds / 4 if calls >= WANTED_CALLS else seconds
        if calls >= MIN_CALLS and clock() - start >= max(budget, 0 if saw_an_end else episode_s):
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
